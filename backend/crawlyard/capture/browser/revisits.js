/**
 * Makes ReplayWeb.page's service worker show a revisit with its own date and headers every time.
 *
 * By itself it does so once. It then remembers the original, and answers with that instead.
 */
wrapLookups((store, getResource) => {
  const loadPayload = store.loadPayload?.bind(store);
  store.loadPayload = async (capture, ...rest) => {
    const isRevisit = capture.mime === "warc/revisit";
    const payload = await loadPayload(capture, ...rest);
    if (isRevisit && capture.origURL === capture.url && !store.noCache) {
      delete capture.origURL;
      await store.db.put("resources", capture);
    }
    return payload;
  };
  return getResource;
});
