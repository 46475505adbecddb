import { wrap } from "comlink";

const sums = wrap(new Worker(new URL("./web-worker-sums.js", import.meta.url), { type: "module" }));
sums.total("/api/rain").then((it) => (document.querySelector("#total").textContent = `In all ${it} mm.`));
