/**
 * Makes ReplayWeb.page's service worker tell apart the captures of one URL that differ by the
 * headers of their requests, such as a page and the fragment of it that a script gets.
 *
 * By itself it takes the capture that is nearest in time. archive/variants.py writes `askedWith`.
 */
(() => {
  const MAX_TRIED = 12;
  const OF_ANY_REQUEST = /^(accept|accept-language|authorization|content-type|range|referer|upgrade-insecure-requests|user-agent|sec-.*|x-pywb-.*|x-wombat-.*)$/;
  wrapLookups((store, getResource) => async (request, ...rest) => {
    const nearest = await getResource(request, ...rest);
    if (!nearest || nearest instanceof Response || !store.db || request.request.method !== "GET") return nearest;
    const isPage = ["document", "iframe", "frame"].includes(request.destination);
    if (!isPage && request.destination !== "") return nearest;
    const headers = isPage ? new Headers() : request.headers;
    let [best, least] = [nearest, misfit(nearest, headers)];
    for (const { ts, pageId } of least ? await otherCaptures(store, nearest, request) : []) {
      const timestamp = new Date(ts).toISOString().replace(/\D/g, "");
      const other = await getResource(Object.assign(Object.create(request), { timestamp, pageId }), ...rest);
      if (!other || other instanceof Response || misfit(other, headers) >= least) continue;
      [best, least] = [other, misfit(other, headers)];
      if (!least) break;
    }
    return best;
  });

  /** Counts the ways in which a capture was asked for otherwise than this request asks. */
  function misfit(capture, headers) {
    const asked = capture.extraOpts?.askedWith ?? {};
    const differing = Object.entries(asked).filter(([name, value]) => !headers.has(name) || (value && headers.get(name) !== value));
    const added = [...headers.keys()].filter((it) => !OF_ANY_REQUEST.test(it) && !(it in asked));
    const wantsData = !asked.accept && /^application\//.test(headers.get("accept"));
    return differing.length + added.length + wantsData;
  }

  /** Lists the URL's captures in the files of the same crawl, each content once, nearest first. */
  async function otherCaptures(store, { url, date }, request) {
    const crawlOf = (file) => file?.crawlId?.replace(/^patch\//, "crawl/");
    const own = store.waczfiles?.[store.waczNameForHash?.[request.pageId]];
    const files = Object.values(store.waczfiles ?? {}).filter((it) => it === own || (crawlOf(own) && crawlOf(it) === crawlOf(own)));
    await Promise.all(files.map((it) => store.preloadUrlFromWACZ(it.waczname, url, date.getTime(), true)));
    const entries = await store.db.getAll("resources", IDBKeyRange.bound([url], [url, Infinity]));
    const fileOf = (entry) => store.waczfiles?.[entry.source?.wacz];
    const near = entries
      .filter((it) => it.status < 400 && (!own || files.includes(fileOf(it))))
      .sort((a, b) => Math.abs(a.ts - date) - Math.abs(b.ts - date));
    const distinct = near.filter((it, at) => near.findIndex((other) => other.digest === it.digest) === at);
    return distinct.length < 2 ? [] : distinct.slice(0, MAX_TRIED).map((it) => ({ ts: it.ts, pageId: fileOf(it)?.hash ?? request.pageId }));
  }
})();
