// Uses a page's controls one at a time, as a curious reader would: what a click has opened comes
// first, and "Load more" is pressed for as long as it brings more. clicking.py calls `step` after
// each click, once the page has come to rest.
(() => {
  const { kit, play } = __crawlyard;
  const { Element, Map, MutationObserver, performance, Reflect, Set, URL, WeakMap } = window;
  const { history, navigation } = window;
  const goBack = history.back.bind(history);
  const [PATIENT, HASTY, FINAL] = [1000, 50, 3000]; // How long a timer that a click sets is waited for.
  const MAX_IDLE_REPEATS = 6; // A carousel may have loaded its next few slides already.
  const MAX_IDLE_DEPTH = 3;
  const MAX_REPLACING_REPEATS = 100; // "Next month" has no end. What adds to the page may go on.
  const [MAX_SLIDER_STEPS, MAX_IDLE_STEPS] = [300, 12]; // It may get its data by the decade.
  const TURN = 10000; // After repeating for so long, a control lets the others have their turn.
  const ENOUGH_TO_JUDGE = 3;
  const [MANY, WASTED] = [10, 1500]; // Controls, and the milliseconds that they have cost.
  const MAX_WAKINGS = 8;
  const [MAX_FRAMES, EASING_FRAMES] = [70, 10]; // Of an animation.
  const MAX_LINES = 20000;

  let rules = null;
  let isArmed = false;
  let home = "";
  let stack = [];
  let usable = new Set();
  let last = null; // The click whose effects are awaited.
  let isStale = false;
  let isAway = false;
  let [pushes, clickedAt] = [0, 0];
  let isReopening = false;
  let hasPagedOn = false;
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
  const familyOf = ({ family }) => families.get(family) ?? families.set(family, { idle: 0, gained: 0, barren: 0, wasted: 0, passed: 0, isDropped: false }).get(family);

  const onNavigate = (event) => {
    const { url, sameDocument } = event.destination;
    if (sameDocument) {
      if (event.navigationType === "push") effects.pushed.push(url), pushes++;
      if (event.navigationType === "traverse") pushes--;
    } else if (window === top || last) { // Otherwise it is the page that changes its frame.
      if (!kit.routesItself) event.preventDefault();
      if (event.formData || event.sourceElement?.localName === "form" || event.sourceElement?.form) return;
      effects[kit.routesItself ? "pushed" : "left"].push(url);
    }
  };

  const onSubmit = (event) => {
    // A script may take over a form that only asks for more. If none does, `onNavigate` stops it.
    if (!isArmed || kit.onlyAsks(event.target, event.submitter)) return;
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
      effects.hasReplaced ||= removedNodes.length > 0;
      effects.hasRemoved ||= [...removedNodes].some((it) => it.childElementCount > 0);
    }
  };
  const observer = new MutationObserver(onMutations);
  const observe = () => {
    for (const root of kit.roots()) observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  };
  const noEffects = () => ({ changes: [], added: new Set(), pushed: [], left: [], hasRemoved: false, hasReplaced: false });

  // A worker's work cannot be seen from here, so its answer to a click's first message is awaited.
  let hasAskedWorker = false;
  const askWorker = (native, worker, values) => {
    if (last && !hasAskedWorker && kit.patience > HASTY) kit.waitFor(kit.within(PATIENT, (done) => kit.listenUnseen(worker, "message", done, { once: true })));
    hasAskedWorker = true;
    return Reflect.apply(native, worker, values);
  };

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
    for (const name of ["forward", "go"]) kit.wrap(History.prototype, name, disarmed);
    kit.wrap(History.prototype, "back", { apply: () => void (pushes > 0 && goBack()) });
    for (const name of ["close", "print", "stop"]) kit.wrap(window, name, disarmed);
    kit.wrap(Element.prototype, "requestFullscreen", { apply: async () => {} });
    kit.wrap(window.Worker?.prototype, "postMessage", { apply: askWorker });
    observe();
  };

  const isFinished = (entry) => entry.isDone || (entry.href && (verdicts.get(entry.href) === "no" || familyOf(entry).isDropped || rules.idle.has(entry.sort)));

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
      if (cause && entry !== cause && !usable.has(entry) && !cause.closes && !entry.isOriginal) entry.opener ??= cause;
      byKey.set(control.key, entry);
      if (control.kind !== "zoom") byElement.set(control.element, entry);
      now.add(entry);
      if (entry.closes && cause && !cause.closes && !usable.has(entry)) entry.isDone = false;
      // A filter has filled the list anew, so there may be more again.
      const hasMore = cause?.hasRefilled && entry.loadsMore && entry.isDone && entry !== cause && (entry.wakings = (entry.wakings ?? 0) + 1) <= MAX_WAKINGS;
      // Or another thumbnail has opened an album of its own in the same viewer.
      const isReused = cause?.hasFetched && entry.opener !== cause && entry.opener?.family === cause.family && !cause.goesOn && !cause.goesBack;
      const wakes = hasMore || (isReused && entry.isDone && entry.wasFruitful && entry.repeats && !entry.closes && entry !== cause);
      if (wakes) Object.assign(entry, { isDone: false, idle: 0, wasFruitful: false });
      if ((wakes || !usable.has(entry)) && !entry.isDone && entry !== cause) appeared.push(entry);
    }
    usable = now;
    isStale = false;
    if (cause && !cause.opens && appeared.some((it) => it.closes)) cause.isDone = true; // It would open the same again.
    // Going on comes first, before a filter has changed what it gives. A link may lead away, going
    // back undoes going on, and closing hides the rest, so those come last. But once a page has been
    // paged through and loaded again, going back leads to what lies before its start.
    const wasPaged = !cause && [...now].some((it) => it.goesOn && rules.done.has(it.key));
    const rank = (it) => (it.closes ? 0 : it.jumps ? 0.5 : it.goesBack ? (wasPaged ? 4 : 1) : it.href ? 2 : it.goesOn && !cause?.goesOn ? 4 : 3);
    const moved = new Set(appeared);
    const again = stack.at(-1) === cause ? stack.splice(-1) : [];
    appeared.reverse().sort((a, b) => rank(a) - rank(b));
    const isPager = (it) => cause.goesOn && /^(\d+|…|\.\.\.)$/.test(it.label);
    const waits = (it) => again.length > 0 && (it.goesBack || isPager(it));
    const [later, sooner] = [appeared.filter(waits), appeared.filter((it) => !waits(it))];
    stack = [...stack.filter((it) => !moved.has(it)), ...later, ...again, ...sooner];
  };

  // Many controls load their content, or take the next click, only after their animation.
  let endlessAnimations = 0;
  const animationsEnded = async () => {
    const isWorthIt = kit.patience > HASTY && endlessAnimations < ENOUGH_TO_JUDGE;
    // A script that still asks for frames may only be easing out, by less than a pixel a frame.
    for (let frames = 0, stillFrames = 0, isDrawing = false; stillFrames < (isDrawing ? EASING_FRAMES : 2); frames++) {
      const [before, asked] = [mutations, kit.framesAsked];
      await kit.drawn();
      isDrawing = kit.framesAsked > asked;
      for (const animation of document.getAnimations()) {
        if (animation.playState === "running" && animation.effect?.getComputedTiming().endTime < 10000) animation.finish();
      }
      if (!isWorthIt || !effects.changes.length) return;
      if (frames === MAX_FRAMES) return void endlessAnimations++;
      stillFrames = mutations === before ? stillFrames + 1 : 0;
    }
    endlessAnimations = 0;
  };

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

  const visibleLength = () => document.body?.innerText.length ?? 0;

  const isWorthAnother = (entry, { hasChanged, isNewState, hasLeft }) => {
    const family = familyOf(entry);
    if (entry.kind === "choice") return entry.clicks < kit.optionsOf(entry) - hasLeft;
    if (entry.kind === "zoom") return entry.idle < (family.gained ? ENOUGH_TO_JUDGE : 2) && entry.clicks < 30;
    if (entry.kind === "slider") return !entry.isAtEnd && !hasLeft && entry.idle < MAX_IDLE_STEPS;
    if (!entry.repeats || entry.closes || hasLeft) return false;
    if (entry.isPicture && !entry.opens && !entry.goesOn && entry.isOriginal) {
      const mayOnlyHaveClosed = entry.clicks === 1 && hasChanged && family.gained > 0 && family.idle <= ENOUGH_TO_JUDGE;
      return mayOnlyHaveClosed || (entry.hasGained && !entry.href);
    }
    const mayGainLater = isNewState && !entry.isPicture && entry.idle < MAX_IDLE_REPEATS && (entry.opens || family.idle < 2 * MAX_IDLE_REPEATS);
    return entry.hasGained || mayGainLater;
  };

  // Works out what the last click has done, and whether it is worth another.
  const judge = (entry, gain) => {
    const { changes, pushed, left, hasRemoved, hasReplaced } = effects;
    // A gallery or a growing list may keep its place in the address, and is still this page.
    const isStep = entry.goesOn || entry.goesBack || entry.closes;
    const staysHere = entry.href && !entry.goesOn ? false : hasRemoved ? isStep && (isAway || !entry.href) && entry.element.isConnected : changes.length > 0;
    if (placeOf(document.URL) !== placeOf(home) && (staysHere || (isAway && isStep))) [home, isAway] = [document.URL, true];
    const hasMoved = placeOf(document.URL) !== placeOf(home);
    const added = hasMoved ? [] : outermost(effects.added);
    const shown = newLines(added);
    const links = hasMoved ? [] : kit.newLinks(rules.linkSelectors);
    const state = changes.sort().join();
    const isNewState = changes.length > 0 && !states.has(state);
    states.add(state);
    effects = noEffects();

    const family = familyOf(entry);
    // Data can differ by a mere counter, so a repeat has to show something for it.
    const hasGained = gain === "files" || (gain === "data" && (entry.clicks === 1 || entry.kind === "choice" || entry.kind === "slider" || shown.length > 0));
    entry.hasGained = hasGained || links.length > 0 || shown.some((it) => it.replace(/[^\p{L}]/gu, "").length > 10);
    // What only adds rows may be emptying a buffer, and fetch again later.
    entry.idle = entry.hasGained ? 0 : entry.idle + (shown.length && !hasReplaced ? 0.2 : 1);
    entry.hasFetched = hasGained;
    entry.wasFruitful ||= hasGained;
    entry.hasRefilled = hasGained && hasReplaced && shown.length > 0 && !isStep;
    entry.replaced = (entry.replaced ?? 0) + (hasRemoved && entry.hasGained);
    family.idle = hasGained ? 0 : family.idle + 1;
    family.gained += hasGained;
    family.wasted = entry.hasGained ? 0 : family.wasted + performance.now() - clickedAt;
    family.barren = entry.hasGained ? 0 : family.barren + (entry.clicks === 1);
    if (entry.href) {
      const isPlain = left.length > 0 && !changes.length;
      if (isPlain && entry.sort && !gain) rules.idle.add(entry.sort);
      const isOutOfBounds = hasMoved && verdicts.get(entry.href) === "stay";
      family.plain = isPlain ? (family.plain ?? 0) + 1 : -Infinity;
      family.isDropped ||= isOutOfBounds || family.plain >= ENOUGH_TO_JUDGE || (hasMoved && !family.gained && family.idle >= ENOUGH_TO_JUDGE);
    }
    const isEndless = entry.kind === "slider" ? entry.clicks >= MAX_SLIDER_STEPS : entry.replaced >= MAX_REPLACING_REPEATS;
    const hasLeft = hasMoved || left.length > 0;
    entry.isDone = !isWorthAnother(entry, { hasChanged: changes.length > 0, isNewState, hasLeft }) || isEndless || isReopening;
    if (!entry.isDone) {
      const isTurnOver = performance.now() - (entry.since ??= performance.now()) > TURN;
      if (isTurnOver) entry.since = null;
      stack.splice(isTurnOver ? stack.findLastIndex((it) => it.closes || it.goesBack) + 1 : stack.length, 0, entry);
    }
    // The other controls are to find the page as a reader does, and not on its last page.
    entry.hasPaged ||= hasGained && hasRemoved && (shown.length > 0 || gain === "data") && entry.clicks > 1;
    hasPagedOn ||= entry.isDone && entry.isOriginal && entry.hasPaged && (entry.goesOn || entry.goesBack);

    // A fragment that names no element, and for which the page draws itself anew, is a route.
    const isRoute = (address) => {
      const url = new URL(address);
      if (!url.hash || /^#!?\//.test(url.hash)) return true;
      return entry.element.localName === "a" && hasReplaced && shown.length > 0 && !document.getElementById(url.hash.slice(1));
    };
    const routes = [...pushed, ...(hasMoved ? [document.URL] : [])].filter(isRoute);
    const { key, label, kind, href, opens } = entry;
    const facts = { is_done: entry.isDone, is_furniture: entry.isFurniture, is_endless: isEndless, plain_sort: rules.idle.has(entry.sort) ? entry.sort : null };
    const click = { key, label, kind, href, opens, ...facts, has_moved: hasMoved, has_gained: entry.hasGained, has_fetched: hasGained };
    click.reveals = entry.opens && !shown.length && visibleLength() > entry.visibleBefore + 5;
    return { added, canGoBack: pushed.length, report: { ...click, lines: shown, links, led_to: [...left, ...links.filter((it) => kit.popups.has(it))], routes } };
  };

  const unjudged = () => [...new Set(stack.filter((it) => it.href && !verdicts.has(it.href)).map((it) => it.href))];
  const waiting = () => stack.filter((it) => !isFinished(it) && !it.isPassedOver);
  const isUsable = (entry) => usable.has(entry) && entry.element.isConnected;

  // Choosing from a menu closes it, so whatever opened it is pressed again for the next item.
  const openerOf = (entry) => {
    if (entry.closes || entry.goesBack || entry.clicks || entry.reopened > 1) return null;
    for (let { opener } = entry, depth = 0; opener?.isDone && depth < MAX_IDLE_DEPTH; { opener } = opener, depth++) {
      if (opener.goesOn || opener.goesBack || opener.kind === "choice" || opener.reopenings > 2) return null;
      if (isUsable(opener)) return opener;
    }
    return null;
  };
  const next = () => {
    // Of very many alike that show nothing new, such as rows that light up, only a sample is tried.
    for (const entry of stack) {
      const family = familyOf(entry);
      const isBarren = family.barren >= MANY && family.wasted > WASTED && !entry.clicks && !entry.closes && !entry.goesOn && !entry.goesBack;
      if (isBarren) entry.isPassedOver ??= ++family.passed % (family.passed > 10 * MANY ? 10 * MANY : MANY) !== 0;
      else if (!family.barren) entry.isPassedOver = undefined;
    }
    stack = stack.filter((it) => !isFinished(it));
    return stack.findLast((it) => !it.isPassedOver && (isUsable(it) || openerOf(it)));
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
  const step = async (gain, judged) => {
    if (!rules) return { status: "lost" };
    arm();
    for (const [href, verdict] of Object.entries(judged)) verdicts.set(href, verdict);
    onMutations(observer.takeRecords());
    let report = null;
    const reply = (status) => ({ status, report, unjudged: unjudged() });
    if (last) {
      const outcome = judge(last, gain);
      [cause, last, report, stepsBack] = [last, null, outcome.report, outcome.canGoBack];
      isStale ||= !!gain;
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
    const wanted = next();
    if (hasPagedOn && waiting().some((it) => it.isOriginal && !it.href)) return reply("hidden");
    isReopening = !!wanted && !isUsable(wanted);
    const entry = isReopening ? openerOf(wanted) : wanted;
    kit.patience = !entry || entry.loadsMore ? FINAL : familyOf(entry).idle >= ENOUGH_TO_JUDGE * (1 + familyOf(entry).gained) && !entry.clicks ? HASTY : PATIENT;
    if (!entry) return reply(waiting().some((it) => it.isOriginal && !it.closes && !it.clicks) ? "hidden" : "end");
    if (!kit.closeDialog(entry)) {
      if (isReopening) {
        wanted.reopened = (wanted.reopened ?? 0) + 1;
        entry.reopenings = (entry.reopenings ?? 0) + 1;
      } else {
        stack.splice(stack.lastIndexOf(entry), 1);
        for (let { opener } = entry, depth = 0; opener && depth < MAX_IDLE_DEPTH; { opener } = opener, depth++) opener.reopenings = 0;
      }
      entry.visibleBefore = entry.opens && visibleLength();
      [last, hasAskedWorker] = [entry, false];
      entry.clicks++;
      clickedAt = performance.now();
      entry.element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
      effects = noEffects();
      await kit.use(entry, (it) => byElement.has(it));
    }
    if (entry.element.disabled && !entry.goesOn && !entry.goesBack) kit.patience = FINAL; // It is still at work.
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
