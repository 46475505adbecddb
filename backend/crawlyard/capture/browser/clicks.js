// Uses a page's controls one at a time, as a curious reader would: what a click has opened comes
// first, and "Load more" is pressed for as long as it brings more. clicking.py calls `step` after
// each click, once the page has come to rest.
(() => {
  const { kit, play } = __crawlyard;
  const { Element, Event, KeyboardEvent, Map, MouseEvent, MutationObserver, PointerEvent, Set, URL, WeakMap, WheelEvent } = window;
  const { history, navigation } = window;
  const goBack = history.back.bind(history);
  const [PATIENT, HASTY, FINAL] = [1000, 50, 3000]; // How long a timer that a click sets is waited for.
  const MAX_IDLE_REPEATS = 6; // A carousel may have loaded its next few slides already.
  const MAX_IDLE_DEPTH = 3;
  const MAX_REPLACING_REPEATS = 100; // "Next month" has no end. What adds to the page may go on.
  const TURN = 10; // After so many repeats, the other controls get their turn.
  const ENOUGH_TO_JUDGE = 3;
  const MAX_FRAMES = 60; // Of an animation.
  const MAX_OPTIONS = 100;
  const MAX_LINES = 20000;

  let rules = null;
  let isArmed = false;
  let home = "";
  let stack = [];
  let usable = new Set();
  let last = null; // The click whose effects are awaited.
  let isStale = false;
  const byKey = new Map();
  const byElement = new WeakMap();
  const families = new Map();
  const verdicts = new Map();
  const lines = new Set();
  const states = new Set();
  const numbers = new WeakMap();
  let effects = null;

  const placeOf = (address) => {
    const url = new URL(address);
    return url.pathname + (/^#!?\/./.test(url.hash) ? url.hash.split("?")[0] : "");
  };
  const familyOf = ({ family }) => families.get(family) ?? families.set(family, { idle: 0, gained: 0, isDropped: false }).get(family);

  const onNavigate = (event) => {
    const { url, sameDocument } = event.destination;
    if (sameDocument) {
      if (event.navigationType === "push") effects.pushed.push(url);
    } else if (window === top || last) { // Otherwise it is the page that changes its frame.
      if (!kit.routesItself) event.preventDefault();
      if (event.formData || event.sourceElement?.localName === "form" || event.sourceElement?.form) return;
      effects[kit.routesItself ? "pushed" : "left"].push(url);
    }
  };

  const onSubmit = (event) => {
    if (!isArmed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  // Before any listener of the page, and not counted among them.
  kit.listenUnseen(window, "submit", onSubmit, true);

  let [count, mutations] = [0, 0];
  const numberOf = (node) => numbers.get(node) ?? numbers.set(node, ++count).get(node);
  const onMutations = (records) => {
    isStale ||= records.length > 0;
    mutations += records.length;
    for (const { type, target, attributeName, addedNodes, removedNodes } of records) {
      if (effects.changes.length < 200) {
        const value = type === "attributes" ? target.getAttribute(attributeName) : target.textContent;
        effects.changes.push(`${numberOf(target)} ${attributeName} ${value?.slice(0, 200)}`);
      }
      if (type === "characterData") effects.added.add(target);
      for (const node of addedNodes) effects.added.add(node);
      effects.hasRemoved ||= [...removedNodes].some((it) => it.childElementCount > 0);
    }
  };
  const observer = new MutationObserver(onMutations);
  const observe = () => {
    for (const root of kit.roots()) observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  };
  const noEffects = () => ({ changes: [], added: new Set(), pushed: [], left: [], hasRemoved: false });

  const arm = () => {
    if (isArmed) return;
    isArmed = true;
    home = document.URL;
    effects = noEffects();
    kit.onNavigate = onNavigate;
    kit.keepStorage();
    kit.newLinks(rules.linkSelectors);
    for (const line of kit.texts()[0].split("\n")) lines.add(line);
    const disarmed = { apply() {} };
    kit.wrap(HTMLFormElement.prototype, "submit", disarmed);
    kit.wrap(Navigator.prototype, "sendBeacon", { apply: () => true });
    for (const name of ["back", "forward", "go"]) kit.wrap(History.prototype, name, disarmed);
    for (const name of ["close", "print", "stop"]) kit.wrap(window, name, disarmed);
    kit.wrap(Element.prototype, "requestFullscreen", { apply: async () => {} });
    observe();
  };

  const isFinished = (entry) => entry.isDone || (entry.href && (verdicts.get(entry.href) === "no" || familyOf(entry).isDropped));

  // Finds the controls again, and puts those that have just appeared on top.
  const scan = (cause) => {
    const now = new Set();
    const appeared = [];
    for (const control of kit.controls(rules)) {
      const own = byElement.get(control.element);
      let entry = (own?.kind === control.kind && own.href === control.href ? own : null) ?? byKey.get(control.key);
      // "Load more" is often replaced by another like it.
      const succeeds = cause && !cause.element.isConnected && cause.family === control.family;
      if (!entry && succeeds && cause.label.replace(/\d/g, "") === control.label.replace(/\d/g, "") && !control.href) entry = cause;
      if (!entry) {
        const isDone = rules.done.has(control.key) || (control.isFurniture && rules.idle.has(control.key));
        const depth = cause && !cause.hasGained ? cause.depth + 1 : 0;
        entry = { ...control, clicks: 0, idle: 0, depth, isOriginal: !isArmed, isDone: isDone || depth > MAX_IDLE_DEPTH };
      }
      if (now.has(entry)) continue;
      entry.element = control.element;
      byKey.set(control.key, entry);
      if (control.kind !== "zoom") byElement.set(control.element, entry);
      now.add(entry);
      if (entry.closes && cause && !cause.closes && !usable.has(entry)) entry.isDone = false;
      if (!usable.has(entry) && !entry.isDone && entry !== cause) appeared.push(entry);
    }
    usable = now;
    isStale = false;
    if (cause && !cause.opens && appeared.some((it) => it.closes)) cause.isDone = true; // It would open the same again.
    // A link may lead away, going back undoes going on, and closing hides the rest, so those come last.
    const rank = (it) => (it.closes ? 0 : it.goesBack ? 1 : it.href ? 2 : 3);
    const moved = new Set(appeared);
    const again = stack.at(-1) === cause ? stack.splice(-1) : [];
    appeared.reverse().sort((a, b) => rank(a) - rank(b));
    const [later, sooner] = [appeared.filter((it) => it.goesBack && again.length), appeared.filter((it) => !it.goesBack || !again.length)];
    stack = [...stack.filter((it) => !moved.has(it)), ...later, ...again, ...sooner];
  };

  const pointAt = (element) => {
    const box = element.getBoundingClientRect();
    const place = { clientX: box.left + box.width / 2, clientY: box.top + box.height / 2 };
    const shared = { ...place, bubbles: true, cancelable: true, composed: true, pointerId: 1, pointerType: "mouse", isPrimary: true };
    return (type, more) => {
      const Kind = type === "wheel" ? WheelEvent : /^(pointer|click)/.test(type) ? PointerEvent : MouseEvent;
      element.dispatchEvent(new Kind(type, { ...shared, bubbles: !type.endsWith("enter"), ...more }));
    };
  };
  const HOVERING = ["pointerover", "pointerenter", "mouseover", "mouseenter", "pointermove", "mousemove"];

  // Listeners often ask what exactly was hit, such as the picture inside a link.
  const innermost = (element) => {
    const box = element.getBoundingClientRect();
    const hit = element.getRootNode().elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
    const isOther = hit?.closest("a[href],button,input,label,select") !== element.closest("a[href],button,input,label,select");
    return hit && element.contains(hit) && !isOther && !byElement.has(hit) ? hit : element;
  };

  const optionsOf = ({ element }) => Math.min(element.length, MAX_OPTIONS);

  const USES = {
    hover: ({ element }) => HOVERING.forEach((it) => pointAt(element)(it)),
    button({ element }) {
      const send = pointAt(innermost(element));
      for (const type of HOVERING) send(type);
      for (const type of ["pointerdown", "mousedown"]) send(type, { buttons: 1, detail: 1 });
      for (const type of ["pointerup", "mouseup", "click"]) send(type, { detail: 1 });
    },
    switch: ({ element }) => element.click(),
    choice(entry) {
      const { element } = entry;
      entry.first ??= element.selectedIndex;
      // It ends on the first again, in case that the server remembers the choice.
      const index = entry.clicks === optionsOf(entry) ? entry.first : (entry.first + entry.clicks) % element.length;
      if (element.options[index]?.disabled ?? true) return;
      element.selectedIndex = index;
      for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
    },
    async zoom({ element }) {
      const send = pointAt(innermost(element));
      send("pointermove");
      for (let turns = 0; turns < 4; turns++) {
        send("wheel", { deltaY: -120, wheelDeltaY: 120, wheelDelta: 120 });
        await kit.sleep(70);
      }
      send("dblclick", { detail: 2 });
      await kit.sleep(400); // Viewers glide from frame to frame, with no timer to wait for.
    },
  };
  USES.link = USES.button;

  // Many controls load their content, or take the next click, only after their animation.
  let endlessAnimations = 0;
  const animationsEnded = async () => {
    const isWorthIt = kit.patience > HASTY && endlessAnimations < ENOUGH_TO_JUDGE;
    for (let frames = 0, stillFrames = 0; stillFrames < 2; frames++) {
      const before = mutations;
      await kit.drawn();
      for (const animation of document.getAnimations()) {
        if (animation.playState === "running" && animation.effect?.getComputedTiming().endTime < 10000) animation.finish();
      }
      if (!isWorthIt || !effects.changes.length) return;
      if (frames === MAX_FRAMES) return void endlessAnimations++;
      stillFrames = mutations === before ? stillFrames + 1 : 0;
    }
    endlessAnimations = 0;
  };

  const closeDialog = (entry) => {
    const open = kit.select("dialog[open],[role=dialog],[aria-modal=true]").filter((it) => it.checkVisibility({ visibilityProperty: true }));
    const holds = (dialog) => dialog.contains(entry.element) || dialog.getRootNode().host?.contains(entry.element);
    const dialog = open.find((it) => !holds(it) && !tried.has(it));
    if (!dialog) return false;
    tried.add(dialog);
    const key = { key: "Escape", code: "Escape", keyCode: 27, which: 27, bubbles: true, composed: true };
    for (const type of ["keydown", "keyup"]) dialog.dispatchEvent(new KeyboardEvent(type, key));
    return true;
  };
  const tried = new Set();

  // Lets what has just been added load its pictures and start its media.
  const lookAt = async (elements) => {
    const hasStarted = [rules.scrolls && kit.loadLazy(), rules.plays && play()].some(Boolean);
    if (!rules.scrolls || !kit.watchesScrolling()) return hasStarted;
    const bottom = Math.max(0, ...elements.slice(-200).map((it) => it.getBoundingClientRect?.().bottom ?? 0));
    for (let screens = 1; screens <= Math.min(bottom / (innerHeight * 0.9), 50); screens++) {
      scrollBy({ top: innerHeight * 0.9, behavior: "instant" });
      await kit.drawn();
      await kit.drawn();
    }
    return hasStarted || bottom > innerHeight;
  };

  const newLines = (elements) => {
    const fresh = [];
    for (const element of elements) {
      for (const line of kit.texts(element)[0].split("\n")) {
        if (line && !lines.has(line) && lines.size < MAX_LINES) fresh.push(line), lines.add(line);
      }
    }
    return fresh;
  };

  const outermost = (added) => {
    const isInside = (node) => !!(node = kit.parentOf(node)) && (added.has(node) || isInside(node));
    return [...added].filter((it) => it.isConnected && !isInside(it));
  };

  // Works out what the last click has done, and whether it is worth another.
  const judge = (entry, hasGained) => {
    const { changes, pushed, left, hasRemoved } = effects;
    const hasMoved = placeOf(document.URL) !== placeOf(home);
    const added = hasMoved ? [] : outermost(effects.added);
    const shown = newLines(added);
    const links = hasMoved ? [] : kit.newLinks(rules.linkSelectors);
    const state = changes.sort().join();
    const isNewState = changes.length > 0 && !states.has(state);
    states.add(state);
    effects = noEffects();

    const family = familyOf(entry);
    entry.hasGained = hasGained || links.length > 0 || shown.some((it) => it.replace(/[^\p{L}]/gu, "").length > 10);
    entry.idle = entry.hasGained ? 0 : entry.idle + 1;
    entry.replaced = (entry.replaced ?? 0) + (hasRemoved && entry.hasGained);
    family.idle = hasGained ? 0 : family.idle + 1;
    family.gained += hasGained;
    if (entry.href) {
      const isPlain = left.length > 0 && !changes.length;
      const isOutOfBounds = hasMoved && verdicts.get(entry.href) === "stay";
      family.plain = isPlain ? (family.plain ?? 0) + 1 : -Infinity;
      family.isDropped ||= isOutOfBounds || family.plain >= ENOUGH_TO_JUDGE || (hasMoved && !family.gained && family.idle >= ENOUGH_TO_JUDGE);
    }
    const isEndless = entry.replaced >= MAX_REPLACING_REPEATS;
    const mayGainLater = isNewState && !entry.isPicture && entry.idle < MAX_IDLE_REPEATS && (entry.opens || family.idle < 2 * MAX_IDLE_REPEATS);
    const goesOn =
      entry.kind === "choice"
        ? entry.clicks < optionsOf(entry) + (left.length || hasMoved ? -1 : 0)
        : entry.kind === "zoom"
          ? entry.idle < (family.gained ? ENOUGH_TO_JUDGE : 2) && entry.clicks < 30
          : entry.repeats && !entry.closes && !hasMoved && !left.length && (entry.hasGained || mayGainLater);
    entry.isDone = !goesOn || isEndless;
    if (!entry.isDone) entry.clicks % TURN ? stack.push(entry) : stack.unshift(entry);

    // A fragment that names no element, and for which the page draws itself anew, is a route.
    const isRoute = (address) => {
      const url = new URL(address);
      if (!url.hash || /^#!?\//.test(url.hash)) return true;
      return entry.element.localName === "a" && hasRemoved && shown.length > 0 && !document.getElementById(url.hash.slice(1));
    };
    const routes = [...pushed, ...(hasMoved ? [document.URL] : [])].filter(isRoute);
    const { key, label, kind, href, opens } = entry;
    const facts = { is_done: entry.isDone, is_furniture: entry.isFurniture, is_endless: isEndless };
    const click = { key, label, kind, href, opens, ...facts, has_moved: hasMoved, has_gained: entry.hasGained };
    return { added, canGoBack: pushed.length, report: { ...click, lines: shown, links, led_to: [...left, ...links.filter((it) => kit.popups.has(it))], routes } };
  };

  const unjudged = () => [...new Set(stack.filter((it) => it.href && !verdicts.has(it.href)).map((it) => it.href))];
  const waiting = () => stack.filter((it) => !isFinished(it));
  const next = () => {
    stack = waiting();
    const at = stack.findLastIndex((it) => usable.has(it) && it.element.isConnected);
    return at < 0 ? null : stack[at];
  };

  // Tells whether there is anything to click. Links are clicked only once the caller has judged them.
  const survey = (given) => {
    rules = { ...given, ...Object.fromEntries(["refused", "done", "idle"].map((it) => [it, new Set(given[it])])) };
    [stack, usable] = [[], new Set()];
    try {
      scan(null);
    } catch (error) {
      return { error: String(error) };
    }
    return next() ? { unjudged: unjudged(), hasOthers: waiting().some((it) => !it.href) } : null;
  };

  const lastClick = () => last && { key: last.key, label: last.label };
  let cause = null;
  let stepsBack = 0;

  // Reports on the last click, and does the next thing. `status` says what the caller is to do:
  // `wait` for the page to rest, go `on` at once, reload a page that is `lost`, or stop at the `end`.
  const step = async (hasGained, judged) => {
    if (!rules) return { status: "lost" };
    arm();
    for (const [href, verdict] of Object.entries(judged)) verdicts.set(href, verdict);
    onMutations(observer.takeRecords());
    let report = null;
    const reply = (status) => ({ status, report, unjudged: unjudged() });
    if (last) {
      const outcome = judge(last, hasGained);
      [cause, last, report, stepsBack] = [last, null, outcome.report, outcome.canGoBack];
      isStale ||= hasGained;
      if (await lookAt(outcome.added)) return reply("wait");
    }
    if (placeOf(document.URL) !== placeOf(home)) {
      if (stepsBack-- <= 0) return reply("lost");
      kit.patience = HASTY;
      await kit.within(1000, (done) => (navigation?.addEventListener("currententrychange", done, { once: true }), goBack()));
      return reply("wait");
    }
    if (isStale || cause) observe(), scan(cause);
    cause = null;
    if (unjudged().length) return reply("on");
    const entry = next();
    kit.patience = !entry ? FINAL : familyOf(entry).idle >= ENOUGH_TO_JUDGE * (1 + familyOf(entry).gained) && !entry.clicks ? HASTY : PATIENT;
    if (!entry) return reply(waiting().some((it) => it.isOriginal && !it.closes && !it.clicks) ? "hidden" : "end");
    if (!closeDialog(entry)) {
      tried.clear();
      stack.splice(stack.lastIndexOf(entry), 1);
      last = entry;
      entry.clicks++;
      entry.element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
      effects = noEffects();
      await USES[entry.kind](entry);
    }
    await animationsEnded();
    return { ...reply(effects.changes.length || effects.pushed.length || kit.isDue() || !last ? "wait" : "on"), clicked: lastClick() };
  };

  // What came later than the clicks that caused it, and whether they have left nothing behind.
  const conclude = () => {
    if (!isArmed) return null;
    const isHome = placeOf(document.URL) === placeOf(home);
    const late = isHome ? { lines: newLines(outermost(effects.added)), links: kit.newLinks(rules.linkSelectors) } : { lines: [], links: [] };
    return { ...late, ledTo: [...effects.left, ...late.links.filter((it) => kit.popups.has(it))], isClean: kit.restoreStorage() };
  };

  Object.assign(__crawlyard, { survey, step, lastClick, conclude });
})();
