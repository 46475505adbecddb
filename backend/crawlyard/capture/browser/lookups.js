/** Lets the scripts that follow change how ReplayWeb.page's service worker finds a capture. */
function wrapLookups(wrap) {
  const collections = self.sw.collections;
  const create = collections._createCollection.bind(collections);
  collections._createCollection = (options) => {
    const collection = create(options);
    const { store } = collection;
    store.getResource = wrap(store, store.getResource.bind(store));
    return collection;
  };
}
