/**
 * Makes ReplayWeb.page's service worker treat the files of a crawl and its patches as one archive.
 *
 * By itself it stays in the file of the open page, and takes the capture that is nearest in time,
 * or else one of a similar URL. So it would show an error that a patch has mended. A file takes
 * part if the list of files gives it a `crawlId` of `crawl/<id>` or `patch/<id>`.
 */
(() => {
  wrapLookups((store, getResource) => {
    // It takes a redirect status without a Location for a loop. A browser shows the body.
    const skips = store.shouldSkipResult?.bind(store);
    store.shouldSkipResult = (url, capture, ...rest) =>
      !isRedirectToNowhere(capture) && skips(url, capture, ...rest);
    return async (request, prefix, ...rest) =>
      (await redirectToBest(store, request, prefix)) ?? getResource(request, prefix, ...rest);
  });

  const crawlOf = (file) => file?.crawlId?.match(/^(?:crawl|patch)\/(.+)/)?.[1];
  const isPatch = (file) => file.crawlId.startsWith("patch/");
  const isRedirectToNowhere = (capture) =>
    capture?.status >= 300 && capture.status < 400 && !new Headers(capture.respHeaders).get("Location");
  const isError = (capture) => capture.status >= 400;

  /** Sends a request on to the capture that should answer it, unless it would get that anyway. */
  async function redirectToBest(store, request, prefix) {
    await store.initing;
    // A request that names no file is first sent on to one by ReplayWeb.page.
    const own = store.waczfiles?.[store.waczNameForHash[request.pageId]];
    const crawl = crawlOf(own);
    const files = crawl ? Object.values(store.waczfiles).filter((it) => crawlOf(it) === crawl) : [];
    if (files.length < 2) return null;

    const time = timeOf(request.timestamp);
    const isPage = ["document", "iframe", "frame"].includes(request.destination);
    const { url } = request;
    for (const whole of url.startsWith("//") ? [`https:${url}`, `http:${url}`] : [url]) {
      const best = await bestCapture(store, whole, time, own, files, isPage);
      if (!best) continue;
      const isInOwn = best.file === own;
      if (isInOwn && best.ts === time) return null;
      // A page from another file moves there, so that it gets the resources of its own time.
      if ((isInOwn || !isPage) && (await store.lookupUrl(whole, time))?.ts === best.ts) return null;
      const timestamp = new Date(best.ts).toISOString().replace(/\D/g, "");
      return Response.redirect(`${prefix}:${best.file.hash}/${timestamp}${request.mod}/${whole}`);
    }
    return null;
  }

  /** Picks among a crawl's captures of a URL, for a page that lies in the file `own`. */
  async function bestCapture(store, url, time, own, files, isPage) {
    const read = (some) => capturesIn(store, url, time, some);
    const nearest = (captures) => captures.find((it) => it.ts >= time) ?? captures.at(-1);
    let found = nearest(await read([own]));
    if (!found || isError(found)) {
      const all = await read(files);
      found ??= nearest(all.filter((it) => !isPatch(it.file))) ?? all.at(-1);
      if (!found) return null;
      if (isError(found)) found = all.findLast((it) => it.status === 200) ?? found;
    }
    const patched = (await read(files.filter(isPatch))).findLast(
      (it) => it.file !== found.file && it.ts > found.ts && (isError(found) || !isError(it)),
    );
    // A resource that loaded stays, so that an old page looks as it did.
    return patched && (isPage || isError(found) || (await isCutShort(store, found)))
      ? patched
      : found;
  }

  /** Lists the captures of exactly this URL in some files, the earliest first. */
  async function capturesIn(store, url, time, files) {
    await Promise.all(files.map((it) => store.preloadUrlFromWACZ(it.waczname, url, time, true)));
    const entries = await store.db.getAll("resources", IDBKeyRange.bound([url], [url, Infinity]));
    return entries
      .map((it) => ({ ...it, file: store.waczfiles[it.source?.wacz] }))
      .filter((it) => files.includes(it.file));
  }

  async function isCutShort(store, { source }) {
    const stretch = { offset: source.start, length: source.length, unzip: true };
    const path = `archive/${source.path}`;
    const { reader } = await store.loadFileFromNamedWACZ(source.wacz, path, stretch);
    // Only the record's header is read, which ends at an empty line.
    for (let line = await reader.readline(); line.trim(); line = await reader.readline()) {
      if (line.startsWith("WARC-Type: revisit")) return false;
      if (line.startsWith("WARC-Truncated:")) return true;
    }
    return false;
  }

  function timeOf(timestamp) {
    if (!timestamp) return Date.now();
    const digits = timestamp + "00000101000000000".slice(timestamp.length);
    const [year, month, ...rest] = digits.match(/(.{4})(..)(..)(..)(..)(..)(...)/).slice(1);
    return Date.UTC(year, month - 1, ...rest);
  }
})();
