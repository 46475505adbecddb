// Runs in every frame before the page's own scripts, if the page may have a behaviour. It finds the
// first class that matches, gives it Browsertrix's library, and tells the worker what it does.
// This file is one function, which behaviour_script.py calls.
(settings, installPackage, candidates) => {
  const { Array, Error, JSON, Map, Math, Number, Object, Promise, Set, String, URL, performance, scheduler } = window;
  const toJson = JSON.stringify;
  // A text that a behaviour has shortened may end in half of a surrogate pair.
  const stringify = (value) => toJson(value, (_, it) => (typeof it === "string" ? it.toWellFormed() : it));
  const isTop = window === top;

  // The page's scripts never see the real binding, so they can send only what is offered below.
  const binding = window[settings.binding];
  delete window[settings.binding];
  const sent = Object.create(null);
  const send = (kind, text = "") => {
    sent[kind] = (sent[kind] ?? 0) + 1;
    const isAllowed = sent[kind] <= settings.allowances[kind];
    if (isAllowed) binding(`${kind} ${`${text}`.slice(0, settings.longestMessage)}`);
    return isAllowed;
  };

  // Unlike setTimeout, this is hidden from page.js, which would wait for a sleep that lost a race.
  let isCutShort = false;
  const later = (callback, delay) =>
    void scheduler.postTask(() => isCutShort || callback(), { delay: Math.max(Math.min(Number(delay) || 0, 2 ** 31), 0) });

  const waiting = new Map();
  let questions = 0;
  const ask = (kind, text) =>
    new Promise((resolve) => (send(kind, `${++questions} ${text}`) ? waiting.set(questions, resolve) : resolve(false)));

  let chosen;
  const log = (data, level = "info") => {
    if (sent.log >= settings.allowances.log) return;
    if (Array.isArray(data)) data = { data };
    const isRecord = data && typeof data === "object" && !(data instanceof Error);
    const line = { behavior: chosen.id, level: String(level) };
    try {
      send("log", stringify({ ...line, data: isRecord ? data : { msg: String(data) } }));
    } catch {
      send("log", stringify({ ...line, data: { msg: String(data?.msg ?? "A value that is not JSON") } }));
    }
  };
  const report = (id, where, error) => send("error", stringify({ behavior: id, data: { msg: `${where} failed: ${error}` } }));

  const absolute = (url) => URL.parse(url, document.baseURI)?.href;
  const offered = new Set();
  const offer = (kind, reference) => {
    const url = reference && absolute(reference);
    if (!url || !/^https?:/.test(url)) return false;
    if (offered.has(kind + url)) return true;
    return send(kind, url) && !!offered.add(kind + url);
  };
  const addLink = async (url, obeyScope) => void offer(obeyScope ? "scopedLink" : "link", url);
  const addLinkBatch = async (urls) => {
    for (const url of typeof urls === "string" ? urls.split(/\s*\n\s*/) : urls) addLink(url);
  };
  const doExternalFetch = async (url) => offer("fetch", url);
  const addToExternalSet = (key) => ask("claim", key);
  const waitForNetworkIdle = async (idleTime = 500) => void (await ask("idle", Number(idleTime) || 0));
  const checkFailed = (reason = "invalid") => void (chosen.uses.checks && send("check", reason));
  const assertContentValid = (isValid, reason) => void (isValid() || checkFailed(reason));

  let manager;
  let library;
  const openPackage = () => {
    if (manager) return;
    installPackage(later);
    manager = self.__bx_behaviors;
    const builtIn = manager.loadedBehaviors;
    // The package hands out its library only to a behaviour that it has selected itself.
    manager.loadedBehaviors = {
      borrower: class {
        static isMatch = () => true;
        static init = () => ({});
        async *run() {}
      },
    };
    manager.init({ siteSpecific: true, log: ({ data, type }) => chosen && type !== "debug" && log(data, type) });
    manager.selectMainBehavior();
    manager.loadedBehaviors = builtIn;
    const own = { addLink, addLinkBatch, doExternalFetch, addToExternalSet, waitForNetworkIdle, assertContentValid };
    library = { ...manager.mainBehavior.ctx.Lib, ...own };
  };

  // By id, in the order in which they are asked. A class takes the place of one with its id.
  const entries = new Map();
  const loadClasses = () => {
    if (settings.withBuiltIns && isTop) {
      openPackage();
      for (const [id, type] of Object.entries(manager.loadedBehaviors)) {
        entries.set(id, { id, type, flow: undefined, uses: { bindings: false, checks: false }, isBuiltIn: true });
      }
    }
    for (const { name, make, flow, url, ...uses } of candidates) {
      try {
        const type = make ? make() : { isMatch: () => location.href.startsWith(url) };
        const id = make ? type.id : name;
        if (isTop || type.runInIframe) entries.set(make ? id : flow, { id, type, flow, uses, isBuiltIn: false });
      } catch (error) {
        if (isTop) report(name, "Loading the file", error);
      }
    }
  };

  // Before the document is read, a class that looks at it may well throw, and is asked again later.
  const choose = (isEarly) => {
    for (const entry of chosen ? [] : entries.values()) {
      if (entry.isBroken) continue;
      entry.isBroken = true; // It stays so if the worker has to stop the call.
      try {
        if (entry.type.isMatch()) chosen = entry;
        entry.isBroken = false;
      } catch (error) {
        if (isEarly) entry.isBroken = false;
        else report(entry.id, "isMatch()", error);
      }
      if (chosen) return begin();
    }
  };

  const begin = () => {
    setTimeout(() => {}); // From this page.js knows that the page can change, even if it has no script.
    if (chosen.flow !== undefined) return;
    // The page's scripts can call these too, so they are there only for a file that names them.
    if (chosen.uses.bindings) {
      Object.assign(self, {
        __bx_log: async (line) => log(line?.data, line?.type),
        __bx_addLink: addLink,
        __bx_addLinkBatch: addLinkBatch,
        __bx_fetch: doExternalFetch,
        __bx_addSet: addToExternalSet,
        __bx_netIdle: (options) => waitForNetworkIdle(options?.idleTime),
        __bx_contentCheckFailed: checkFailed,
      });
    }
    try {
      openPackage();
      Promise.resolve(chosen.type.onPageInit?.()).catch((error) => report(chosen.id, "onPageInit()", error));
    } catch (error) {
      report(chosen.id, "onPageInit()", error);
    }
  };

  let instance;
  let context;
  const phases = {
    async awaitPageLoad() {
      await instance.awaitPageLoad?.(context);
    },
    async run() {
      let rested = performance.now();
      for await (const step of instance.run(context)) {
        if (step) log(step);
        // Steps that wait for nothing would keep the page from loading, and from being cut short.
        if (performance.now() - rested > 50) {
          await new Promise((resolve) => later(resolve));
          rested = performance.now();
        }
        if (isCutShort) return;
      }
      await instance.cleanup?.();
    },
  };
  const perform = async (phase) => {
    try {
      if (!context) {
        const { state = {}, opts = {} } = chosen.type.init?.() ?? {};
        instance = new chosen.type();
        context = { Lib: library, state, opts, log: async (data, level) => log(data, level) };
      }
      await phases[phase]();
      send("end", `${phase} done`);
    } catch (error) {
      report(chosen.id, `${context ? phase : "init"}()`, error);
      send("end", `${phase} failed`);
    }
  };

  const commands = {
    select() {
      choose(false);
      return chosen ? { id: chosen.id, flow: chosen.flow, isBuiltIn: chosen.isBuiltIn } : false;
    },
    start: (phase) => later(() => perform(phase)),
    answer: (question, value) => waiting.get(question)?.(value),
    cutShort: () => void (isCutShort = true),
  };
  Object.defineProperty(window, settings.commands, { value: Object.freeze(commands) });
  loadClasses();
  choose(true);
}
