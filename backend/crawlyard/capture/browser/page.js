// Runs in every frame before the page's own scripts. It watches for work that is still to come,
// and does the reading and scrolling that the worker asks for.
(() => {
  const { setTimeout, clearTimeout, requestAnimationFrame, Promise, MutationObserver } = window;
  const SHORT = 3000; // A timer, or a chain of them, that is due later than this is not waited for.
  const LONGEST_CHAIN = 12;
  const MAX_TEXT = 4e6;
  const NOT_TEXT = new Set(["script", "style", "noscript", "template", "title", "header", "footer", "iframe"]);

  const pending = new Set();
  let chain = { delay: 0, length: 0 };
  let changed = false;
  let scripted = false;
  let reactsToScroll = false;

  let onLoad = () => {};
  document.addEventListener("readystatechange", () => document.readyState === "complete" && setTimeout(onLoad));

  const wrap = (owner, name, traps) => {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], traps);
  };

  for (const name of ["setTimeout", "setInterval"]) {
    wrap(window, name, {
      apply(native, _, [callback, delay, ...rest]) {
        scripted = true;
        if (name === "setInterval") reactsToScroll = true; // It may be watching the position.
        const own = { delay: chain.delay + (Number(delay) || 0), length: chain.length + 1 };
        const awaited = own.delay <= SHORT && own.length <= LONGEST_CHAIN;
        const run = function (...values) {
          pending.delete(id);
          // Kept past this task, so that a timer set after an `await` joins the chain too.
          chain = own;
          setTimeout(() => (chain = { delay: 0, length: 0 }));
          return typeof callback === "function" ? callback.apply(this, values) : (0, eval)(callback);
        };
        const id = native.call(window, run, delay, ...rest);
        if (awaited) pending.add(id);
        return id;
      },
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(window, name, { apply: (native, _, [id]) => (pending.delete(id), native.call(window, id)) });
  }

  const waitFor = (promise) => {
    pending.add(promise);
    const done = () => pending.delete(promise);
    promise.then(done, done);
    return promise;
  };
  const within = (milliseconds, start) =>
    new Promise((resolve) => {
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
  wrap(window, "IntersectionObserver", {
    construct: (...call) => ((reactsToScroll = true), Reflect.construct(...call)),
  });
  wrap(EventTarget.prototype, "addEventListener", {
    apply(native, target, values) {
      scripted = true;
      if (values[0] === "scroll" || values[0] === "scrollend") reactsToScroll = true;
      return Reflect.apply(native, target, values);
    },
  });

  const roots = function* (root = document) {
    yield root;
    for (const element of root.querySelectorAll("*")) if (element.shadowRoot) yield* roots(element.shadowRoot);
  };
  const select = (selector) => [...roots()].flatMap((root) => [...root.querySelectorAll(selector)]);
  const absolute = (reference) => URL.parse(reference, document.baseURI)?.href;
  const isScripted = () => (scripted ||= !!document.querySelector("script,[onload],[onerror]"));

  let observer;
  const probe = async () => {
    if (document.readyState !== "complete") {
      await within(250, (done) => (onLoad = done));
    }
    const loaded = document.readyState === "complete";
    if (loaded && isScripted()) {
      if (!observer) {
        observer = new MutationObserver(() => (changed = true));
        observer.observe(document, { subtree: true, childList: true, characterData: true });
      }
      changed = false;
      // Observers run after a frame is drawn, and what they start shows in the next.
      await within(250, (done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))));
    }
    if (loaded) document.documentElement?.getBoundingClientRect(); // Layout asks for fonts and backgrounds.
    return { loaded, changed, waiting: pending.size > 0 || document.fonts.status === "loading" };
  };

  const text = () => {
    const lines = [];
    const walk = (node) => {
      if (node.nodeType === Node.TEXT_NODE) lines.push(node.nodeValue.trim());
      else if (!NOT_TEXT.has(node.localName)) {
        if (node.shadowRoot) walk(node.shadowRoot);
        for (let child = node.firstChild; child; child = child.nextSibling) walk(child);
      }
    };
    if (document.body) walk(document.body);
    return lines.filter(Boolean).join("\n").slice(0, MAX_TEXT);
  };

  const links = (selectors) => {
    const found = selectors.flatMap(([selector, name]) => select(selector).map((it) => it.getAttribute(name)));
    for (const meta of document.querySelectorAll("meta[http-equiv=refresh i]")) {
      found.push(meta.content.match(/[;,]\s*(?:url\s*=\s*)?["']?([^"']+)/i)?.[1] ?? null);
    }
    // An anchor knows the page's encoding, which goes into a link's query.
    const anchor = document.createElement("a");
    return [...new Set(found)].filter((it) => it !== null).map((it) => ((anchor.href = it), anchor.href));
  };

  // What another screen, or a reader who scrolls or presses play, would load.
  const variants = () => {
    const urls = [];
    for (const element of select("img,source,video,audio,track,link[rel~=icon i],link[rel~=stylesheet i]")) {
      urls.push(...["src", "data-src", "poster", "href"].map((name) => element.getAttribute(name)));
      for (const name of ["srcset", "data-srcset"]) {
        const candidates = (element.getAttribute(name) ?? "").matchAll(/[\s,]*(\S+)(?:(?<=,)|[^,]*)/g);
        urls.push(...[...candidates].map((it) => it[1].replace(/,+$/, "")));
      }
    }
    const fetchable = urls.filter((it) => it && !it.startsWith("data:")).map(absolute).filter(Boolean);
    return { urls: fetchable, base: document.baseURI, css: select("style").map((it) => it.textContent) };
  };

  // Returns whether anything moved.
  const scroll = () => {
    if (!(reactsToScroll || window.onscroll || document.querySelector("[onscroll]"))) return false;
    const step = (element) => {
      const before = element.scrollTop;
      element.scrollBy({ top: Math.min(element.clientHeight, innerHeight) * 0.9, behavior: "instant" });
      return element.scrollTop > before;
    };
    const isPane = (it) =>
      it.clientHeight > innerHeight / 4 &&
      it.scrollHeight > it.clientHeight &&
      /auto|scroll/.test(getComputedStyle(it).overflowY);
    return (document.scrollingElement && step(document.scrollingElement)) || select("*").filter(isPane).some(step);
  };

  const play = () => {
    const media = select("video,audio");
    for (const element of media) {
      element.muted = true;
      waitFor(within(SHORT, (done) => element.play().then(done, done)));
    }
    return media.length > 0;
  };

  const summary = () => ({
    title: document.title,
    text: text(),
    // Whether it could still do something once it is left alone.
    lively: isScripted() || !!document.querySelector("meta[http-equiv=refresh i],iframe,frame,video,audio,object,embed"),
  });

  Object.defineProperty(window, "__crawlyard", { value: { probe, summary, links, variants, scroll, play } });
})();
