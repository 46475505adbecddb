import { expose } from "comlink";

expose({
  total: async (path) => (await (await fetch(path)).json()).reduce((sum, it) => sum + it),
});
