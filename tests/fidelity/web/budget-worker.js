import { next } from "./budget-trend.js";

self.onmessage = async ({ data }) => {
  const text = await (await fetch(data)).text();
  self.postMessage(next(text.split(",").map(Number)));
};
