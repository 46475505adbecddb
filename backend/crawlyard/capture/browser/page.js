// Runs in every frame before the page's own scripts. It keeps the page from leaving, and watches
// for work that is still to come. The scripts that follow it build on its `kit`.
(() => {
  // Pages declare globals of their own with these names.
  const { setTimeout, clearTimeout, requestAnimationFrame, performance } = window;
  const { Document, Element, Event, EventTarget, MutationObserver, PerformanceObserver, Map, Promise, Reflect, Set, WeakMap, WeakSet } = window;
  const SHORT = 3000; // A timer, or a chain of them, that is due later than this is not waited for.
  const SOON = 10000; // But on a page with little to read, one that may take the reader away is.
  const LITTLE_TEXT = 500;
  const LEAVES = /\blocation(\.href)?\s*=[^=]|\blocation\.(replace|assign)\b|\.submit\(/;
  const [LONGEST_CHAIN, LONGEST_LOOP] = [12, 60];
  const STALLED = 2000;
  const LONG_FILM = 5; // Seconds. A shorter one may be an intro, after which the content appears.
  const MAX_DIALOGS = 1000; // A script that opens so many is asking until it gets the answer that it wants.
  const XHTML = "http://www.w3.org/1999/xhtml";

  const pending = new Map(); // Timers and promises, each with the delay after which it is due.
  const leaving = new Set();
  let chain = { delay: 0, length: 0 };
  let changed = false;
  let scripted = false;
  let reactsToScroll = false;
  let readsPixelRatio = false;
  let worksByFrames = false; // It has put off work in a way that no timer shows.
  const kit = {
    patience: SHORT, // Between clicks, only timers that are due sooner are waited for.
    onNavigate: null, // While it is set, it decides on departures.
    routesItself: false,
    framesAsked: 0,
    listened: new WeakMap(), // For each target, the types of event that it listens for.
    pressCode: new WeakMap(), // For each target, a number that stands for its listeners to a press.
    unread: new WeakSet(), // Elements whose words are no part of the page.
  };

  let onLoad = () => {};
  document.addEventListener("readystatechange", () => document.readyState === "complete" && setTimeout(onLoad));

  // An image or a form with the same name hides a property of the document.
  const ofDocument = (name) => Reflect.get(Document.prototype, name, document);

  // A sandbox without scripts still runs this file, but calls back no listener and no timer.
  let callsBack = false;
  const bell = new EventTarget();
  bell.addEventListener("ring", () => (callsBack = true));
  bell.dispatchEvent(new Event("ring"));

  // Once a departure has begun, the browser reads no more of the page. So it is cancelled first.
  const departures = [];
  let stays = false;
  let triedToPost = false;
  let isDecided = false;
  const { navigation } = window;
  if (navigation) {
    navigation.addEventListener("navigate", (event) => {
      if (kit.onNavigate) return kit.onNavigate(event);
      const { url, sameDocument } = event.destination;
      const isReload = url.split("#")[0] === location.href.split("#")[0] && !event.formData;
      if (!stays || kit.routesItself || sameDocument || isReload || !event.cancelable || /^(about|blob):/.test(url)) return;
      event.preventDefault();
      leaving.clear();
      if (event.formData) triedToPost = true;
      // Within one script the last departure wins, and later scripts would not have run.
      else if (!isDecided) departures[0] = url;
      else if (departures.length < 100) departures.push(url);
      Promise.resolve().then(() => (isDecided = departures.length > 0));
    });
  }
  const stay = () => (stays = window === top);

  const wrap = (owner, name, traps) => {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], traps);
  };

  const wrapGetter = (owner, name, get) => {
    const native = owner && Object.getOwnPropertyDescriptor(owner, name);
    if (native?.get) Object.defineProperty(owner, name, { ...native, get: new Proxy(native.get, { apply: get }) });
  };
  wrapGetter(window, "devicePixelRatio", (...call) => ((readsPixelRatio = true), Reflect.apply(...call)));

  // The browser opens no pop-up, so its address is kept as a link.
  const popups = new Set();
  wrap(window, "open", {
    apply(native, _, values) {
      const [url, target] = values;
      if (/^_(self|top|parent)$/.test(target) || (target && window.frames[target]?.window)) {
        return native.apply(window, values);
      }
      const note = (it) => it && popups.size < 1000 && popups.add(asLink(String(it)));
      note(url);
      if (url) return null;
      const place = Object.defineProperty({ assign: note, replace: note }, "href", { set: note });
      return Object.defineProperty({ focus() {}, close() {} }, "location", { get: () => place, set: note });
    },
  });

  // Dismissed here, because the browser takes hundreds of real dialogs to notice an order to stop.
  let dialogs = 0;
  for (const [name, answer] of [["alert"], ["confirm", false], ["prompt", null]]) {
    wrap(window, name, {
      apply(native) {
        if (++dialogs < MAX_DIALOGS) return answer;
        if (dialogs === MAX_DIALOGS) native.call(window);
        throw "Too many dialogs";
      },
    });
  }

  // A loop that goes through a frame or an event makes no chain. It shows as the same timer going
  // off again and again, while the reader does nothing and nothing is loaded.
  const rounds = new Map();
  const forgetRounds = () => rounds.clear();
  let loads;
  const countRound = (timer) => {
    rounds.set(timer, (rounds.get(timer) ?? 0) + 1);
    if (loads || rounds.get(timer) < LONGEST_CHAIN) return;
    (loads = new PerformanceObserver(forgetRounds)).observe({ type: "resource" });
    for (const type of ["scroll", "click", "change", "keydown", "wheel", "mouseover"]) kit.listenUnseen(window, type, forgetRounds, { capture: true, passive: true });
  };

  for (const name of ["setTimeout", "setInterval"]) {
    wrap(window, name, {
      apply(native, _, [callback, delay, ...rest]) {
        scripted = true;
        if (name === "setInterval") reactsToScroll = true; // It may be watching the position.
        const own = { delay: chain.delay + (Number(delay) || 0), length: chain.length + 1 };
        const timer = `${typeof callback === "function" && sourceOf(callback).length} ${Number(delay)}`;
        const awaited = own.delay <= SHORT && own.length <= LONGEST_CHAIN && !(rounds.get(timer) > LONGEST_LOOP);
        const run = function (...values) {
          if (name === "setTimeout" && awaited) countRound(timer);
          pending.delete(id);
          if (name === "setTimeout") leaving.delete(id);
          // Kept past this task, so that a timer set after an `await` joins the chain too.
          chain = own;
          setTimeout(() => (chain = { delay: 0, length: 0 }));
          return typeof callback === "function" ? callback.apply(this, values) : (0, eval)(callback);
        };
        const id = native.call(window, run, delay, ...rest);
        if (awaited) pending.set(id, own.delay);
        if (own.delay <= SOON && (!awaited || name === "setInterval") && LEAVES.test(callback)) leaving.add(id);
        return id;
      },
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(window, name, { apply: (native, _, [id]) => (pending.delete(id), leaving.delete(id), native.call(window, id)) });
  }

  const waitFor = (promise) => {
    pending.set(promise, 0);
    const done = () => pending.delete(promise);
    promise.then(done, done);
    return promise;
  };
  const within = (milliseconds, start) =>
    new Promise((resolve) => {
      if (!callsBack) return resolve();
      const timer = setTimeout(resolve, milliseconds);
      start(() => resolve(clearTimeout(timer)));
    });

  for (const name of ["json", "text", "blob", "arrayBuffer", "bytes"]) {
    wrap(Response.prototype, name, { apply: (...call) => waitFor(Reflect.apply(...call)) });
  }
  // A worker's own timers cannot be seen from here, so its first message is waited for.
  wrap(window, "Worker", {
    construct(...call) {
      const worker = Reflect.construct(...call);
      waitFor(within(SHORT, (done) => ["message", "error"].forEach((it) => worker.addEventListener(it, done))));
      return worker;
    },
  });
  const onScroll = Object.getOwnPropertyDescriptor(HTMLElement.prototype, "onscroll");
  wrap(onScroll, "set", { apply: (...call) => ((reactsToScroll = true), Reflect.apply(...call)) });
  Object.defineProperty(HTMLElement.prototype, "onscroll", onScroll);
  wrap(window, "IntersectionObserver", {
    construct: (...call) => ((reactsToScroll = worksByFrames = true), Reflect.construct(...call)),
  });
  const byFrames = (call) => (...values) => ((worksByFrames = true), call(...values));
  for (const name of ["ResizeObserver", "MessageChannel"]) wrap(window, name, { construct: byFrames(Reflect.construct) });
  const PUTS_OFF = [[window, "requestIdleCallback"], [window.Scheduler?.prototype, "postTask"], [window.IDBFactory?.prototype, "open"]];
  for (const [owner, name] of PUTS_OFF) wrap(owner, name, { apply: byFrames(Reflect.apply) });
  wrap(window, "requestAnimationFrame", { apply: byFrames((...call) => (kit.framesAsked++, Reflect.apply(...call))) });
  const PRESS = /^(click|(mouse|pointer)(down|up))$/;
  const sourceOf = Function.prototype.call.bind(Function.prototype.toString);
  kit.listenUnseen = Function.prototype.call.bind(EventTarget.prototype.addEventListener);
  wrap(EventTarget.prototype, "addEventListener", {
    apply(native, target, values) {
      scripted = true;
      const owner = target ?? window;
      if (owner === navigation && values[0] === "navigate") kit.routesItself = true;
      if (owner instanceof EventTarget) kit.listened.set(owner, (kit.listened.get(owner) ?? new Set()).add(values[0]));
      if (owner instanceof EventTarget && PRESS.test(values[0])) {
        const size = typeof values[1] === "function" ? sourceOf(values[1]).length : 1;
        kit.pressCode.set(owner, (kit.pressCode.get(owner) ?? 0) + size);
      }
      if (values[0] === "scroll" || values[0] === "scrollend") reactsToScroll = true;
      return Reflect.apply(native, target, values);
    },
  });

  // As in replay, a page that is refused its service worker does not wait for it.
  const workers = window.ServiceWorkerContainer?.prototype;
  let onRefusal;
  const refusal = new Promise((resolve) => (onRefusal = () => resolve({ unregister() {} })));
  let hasRegistered = false;
  wrapGetter(workers, "ready", (...call) => {
    if (!stays) return Reflect.apply(...call);
    const ready = Promise.race([Reflect.apply(...call), refusal]);
    if (hasRegistered) waitFor(within(SHORT, (done) => ready.then(done)));
    return ready;
  });
  wrap(workers, "register", {
    apply(...call) {
      const registering = Reflect.apply(...call);
      hasRegistered = true;
      const untilActive = (done) => ({ installing, waiting }) => {
        const worker = installing ?? waiting;
        if (!worker) return done();
        worker.addEventListener("statechange", () => /^(activated|redundant)$/.test(worker.state) && done());
      };
      if (stays) waitFor(within(SOON, (done) => registering.then(untilActive(done), () => done(onRefusal()))));
      return registering;
    },
  });

  const closedRoots = new WeakMap();
  wrap(Element.prototype, "attachShadow", {
    apply(native, host, values) {
      const root = Reflect.apply(native, host, values);
      if (root.mode === "closed") closedRoots.set(host, root);
      return root;
    },
  });
  const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element);
  const roots = function* (root = document) {
    yield root;
    for (const element of root.querySelectorAll("*")) {
      const inner = shadowOf(element);
      if (inner) yield* roots(inner);
    }
  };
  const select = (selector) => [...roots()].flatMap((root) => [...root.querySelectorAll(selector)]);
  const isScripted = () => (scripted ||= !!document.querySelector("script,[onload],[onerror],[onclick],[onchange],[onmousedown],[onmouseover],[ontoggle],[href^='javascript:' i]"));

  // After `stop()`, or an `open()` that is never closed, a document never completes.
  let grown = { size: -1, at: 0 };
  const hasStalled = () => {
    const size = ofDocument("all").length;
    if (size !== grown.size) grown = { size, at: performance.now() };
    return performance.now() - grown.at > STALLED;
  };

  // A player sets timers for as long as it plays, so its page would never come to rest.
  let hasPlayer = false;
  wrap(window.MediaSource?.prototype, "addSourceBuffer", { apply: (...call) => ((hasPlayer = true), Reflect.apply(...call)) });
  kit.listenUnseen(window, "playing", () => (hasPlayer = true), true);
  const pausePlayers = () => {
    for (const it of hasPlayer && !kit.isTryingMedia?.() ? select("video,audio") : []) {
      if (it.played.length && (it.duration > LONG_FILM || it.currentSrc.startsWith("blob:"))) it.pause();
    }
  };

  const isDue = () => [...pending.values()].some((it) => it <= kit.patience);

  let observer;
  // A probe for the load alone is followed by one for rest, so most pages need no frames from it.
  const probe = async (isForLoad) => {
    pausePlayers();
    if (document.readyState !== "complete") {
      await within(250, (done) => (onLoad = done));
    }
    const loaded = document.readyState === "complete";
    if (loaded && isScripted() && (!isForLoad || worksByFrames)) {
      if (!observer) {
        observer = new MutationObserver(() => (changed = true));
        observer.observe(document, { subtree: true, childList: true, characterData: true });
      }
      changed = false;
      // Observers run after a frame is drawn, and what they start shows in the next.
      await within(250, (done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))));
    }
    if (loaded) document.documentElement?.getBoundingClientRect(); // Layout asks for fonts and backgrounds.
    const mayLeave = leaving.size > 0 && performance.now() < SOON + SHORT && kit.texts()[1].length < LITTLE_TEXT;
    const waiting = isDue() || mayLeave || (loaded && document.fonts.status === "loading");
    return { loaded, stalled: !loaded && hasStalled(), changed, waiting };
  };

  // An anchor knows the page's encoding, which goes into a link's query.
  const asLink = (href) => Object.assign(document.createElementNS(XHTML, "a"), { href }).href;

  // Settles once the browser has drawn what a script has just done.
  const drawn = () => within(250, (done) => requestAnimationFrame(() => setTimeout(done)));
  const sleep = (milliseconds) => within(milliseconds, () => {});

  const watchesScrolling = () => !!(reactsToScroll || window.onscroll || document.querySelector("[onscroll]"));
  const noticed = () => ({ departures, triedToPost, readsPixelRatio });

  Object.assign(kit, { asLink, drawn, isDue, isScripted, noticed, ofDocument, popups, roots, select, shadowOf, sleep, waitFor, watchesScrolling, within, wrap });
  Object.defineProperty(window, "__crawlyard", { value: { kit, stay, probe } });
})();
