// Makes one kind of call with Firecrawl's SDK, and prints what it got as JSON.
const { Firecrawl } = require("@mendable/firecrawl-js");

const { call, apiUrl, apiKey, argument } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const client = new Firecrawl({ apiKey, apiUrl });

async function watch({ id, kind }) {
  // Without a WebSocket the watcher would poll, and pass for the wrong reason.
  if (typeof WebSocket === "undefined") throw new Error("This Node has no WebSocket.");
  const watcher = client.watcher(id, { kind });
  const documents = [];
  let ending;
  watcher.on("document", (it) => documents.push(it));
  watcher.on("done", (it) => (ending ??= it));
  watcher.on("error", (it) => (ending ??= it));
  await watcher.start();
  watcher.close();
  return { ...ending, documents };
}

async function watchWithV1({ url, cancel }) {
  const watcher = await client.v1.crawlUrlAndWatch(url);
  const documents = [];
  watcher.addEventListener("document", (it) => documents.push(it.detail));
  const ending = new Promise((resolve) => {
    for (const name of ["done", "error"]) watcher.addEventListener(name, (it) => resolve(it.detail));
  });
  if (cancel) await client.v1.cancelCrawl(watcher.id);
  return { ...(await ending), documents };
}

async function all(url) {
  const urls = [url, `${url}one`];
  const watched = async (started, kind) => watch({ id: (await started).id, kind });
  const calls = {
    scrape: client.scrape(url, { formats: ["markdown", "links"] }),
    refusal: client.scrape("ftp://a.test/").catch(({ status, code }) => ({ status, code })),
    map: client.map(url),
    crawl: client.crawl(url, { pollInterval: 1 }),
    batch: client.batchScrape(urls, { pollInterval: 1 }),
    watchedCrawl: watched(client.startCrawl(url), "crawl"),
    watchedBatch: watched(client.startBatchScrape(urls), "batch"),
    watchedWithV1: watchWithV1({ url }),
  };
  const results = await Promise.all(Object.values(calls));
  return Object.fromEntries(Object.keys(calls).map((name, at) => [name, results[at]]));
}

({ all, watch, watchWithV1 })[call](argument).then((it) => console.log(JSON.stringify(it)));
