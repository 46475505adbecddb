// Writes what a server would send: node server.js LIBRARY
import { createWriteStream, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { renderToPipeableStream, renderToString } from "react-dom/server";
import { Shop } from "./shop.jsx";

const library = process.argv[2];

for (const page of ["index", "product", "short"]) {
  const html = renderToString(<Shop library={library} page={page} />);
  writeFileSync(`site/${page}.html`, `<!doctype html>${html}`);
}

let release;
const stock = new Promise((resolve) => (release = resolve));
const stream = renderToPipeableStream(<Shop library={library} page="streamed" stock={stock} />, {
  onShellReady() {
    stream.pipe(createWriteStream("site/streamed.html"));
    setTimeout(50, 7).then(release);
  },
});
