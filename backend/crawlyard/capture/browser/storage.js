// Reads the page's local and session storage, and undoes what clicks have put there. A choice of
// language or an unsent change would otherwise reach the next page.
(() => {
  const { kit } = __crawlyard;
  const STORES = ["local", "session"];

  const storage = () => {
    try {
      return Object.fromEntries(STORES.map((it) => [it, Object.entries(window[`${it}Storage`])]));
    } catch {} // A sandboxed frame has none.
  };

  let before;
  let usedDatabase = false;
  kit.keepStorage = () => {
    before = storage();
    for (const name of ["put", "add", "delete"]) {
      kit.wrap(window.IDBObjectStore?.prototype, name, { apply: (...call) => ((usedDatabase = true), Reflect.apply(...call)) });
    }
  };

  // Returns whether that has undone everything.
  kit.restoreStorage = () => {
    for (const name of before ? STORES : []) {
      const store = window[`${name}Storage`];
      store.clear();
      for (const [key, value] of before[name]) store.setItem(key, value);
    }
    kit.wrap(window.Storage?.prototype, "setItem", { apply() {} }); // Pages also save as they are left.
    return !usedDatabase;
  };

  Object.assign(__crawlyard, { storage });
})();
