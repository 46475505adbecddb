/**
 * Makes ReplayWeb.page's service worker overlook a request's counter, such as a table's `draw`.
 *
 * A reader seldom clicks in the crawler's order. By itself the worker may then give the capture
 * that has the same count, though it is another page of the table, or sorted another way.
 */
wrapLookups((store, getResource) => {
  const MAX_COMPARED = 5000;
  const COUNTER = /^(_|draw|sEcho|callback|jsonp)=/;
  const fieldsOf = (url) => url.slice(url.indexOf("?") + 1).split("&");
  const withoutCounters = (url) => fieldsOf(url).filter((it) => !COUNTER.test(it)).sort().join("&");

  return async (request, ...rest) => {
    const found = await getResource(request, ...rest);
    if (!found || found instanceof Response || found.url === request.url || !store.db) return found;
    const wanted = withoutCounters(request.url);
    if (!fieldsOf(request.url).some((it) => COUNTER.test(it)) || withoutCounters(found.url) === wanted) return found;
    const path = found.url.split("?")[0];
    const entries = await store.db.getAll("resources", IDBKeyRange.bound([`${path}?`], [`${path}@`]), MAX_COMPARED);
    const own = store.waczNameForHash?.[request.pageId];
    // The latest, because a page drops an answer whose count is lower than its own.
    const [same] = entries
      .filter((it) => (!own || it.source?.wacz === own) && it.status < 400 && withoutCounters(it.url) === wanted)
      .sort((a, b) => b.ts - a.ts);
    return (same && (await getResource(Object.assign(Object.create(request), { url: same.url }), ...rest))) ?? found;
  };
});
