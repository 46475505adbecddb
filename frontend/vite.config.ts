import { cpSync } from "node:fs";
import { resolve } from "node:path";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const here = (path: string) => resolve(import.meta.dirname, path);
// An inlined asset is a data: URL, which the Content-Security-Policy refuses.
const build = {
  assetsInlineLimit: 0,
  emptyOutDir: true,
  reportCompressedSize: false,
  chunkSizeWarningLimit: 2500,
  license: { fileName: "licences.md" },
};

/** PDF.js fetches these by name when a document needs them. */
function copyPdfData() {
  for (const it of ["cmaps", "iccs", "standard_fonts", "wasm"]) {
    cpSync(here(`node_modules/pdfjs-dist/${it}`), here("dist/replay/assets"), { recursive: true });
  }
}

export default defineConfig(({ mode }) =>
  mode === "player"
    ? {
        root: here("player"),
        base: "/replay/",
        plugins: [{ name: "pdf-data", closeBundle: copyPdfData }],
        build: {
          ...build,
          outDir: here("dist/replay"),
          rolldownOptions: { input: [here("player/index.html"), here("player/pdf.html")] },
        },
      }
    : {
        plugins: [react()],
        resolve: { alias: { "@": here("src") } },
        build: {
          ...build,
          outDir: here("dist"),
          rolldownOptions: { input: [here("index.html"), here("reference.html")] },
        },
      },
);
