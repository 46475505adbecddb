import { resolve } from "node:path";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const here = (path: string) => resolve(import.meta.dirname, path);
// An inlined asset is a data: URL, which the Content-Security-Policy refuses.
const build = { assetsInlineLimit: 0, emptyOutDir: true, reportCompressedSize: false };

export default defineConfig(({ mode }) =>
  mode === "player"
    ? { root: here("player"), base: "/replay/", build: { ...build, outDir: here("dist/replay") } }
    : {
        plugins: [react()],
        resolve: { alias: { "@": here("src") } },
        build: {
          ...build,
          outDir: here("dist"),
          chunkSizeWarningLimit: 2500,
          license: { fileName: "licences.md" },
          rolldownOptions: { input: [here("index.html"), here("reference.html")] },
        },
      },
);
