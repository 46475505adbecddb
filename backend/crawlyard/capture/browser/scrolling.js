// Scrolls a page and its panes, and starts its media, so that what waits for a reader is loaded.
(() => {
  const { kit } = __crawlyard;
  const { newLinks, select, waitFor, watchesScrolling, within } = kit;
  const { getComputedStyle, WeakSet } = window;
  const MAX_LINKS = 100000;
  const START = 3000; // How long media has to begin playing.

  // The browser itself holds these back, and no listener gives them away.
  const loadLazy = () => {
    const lazy = select("iframe[loading=lazy i],img[loading=lazy i]");
    for (const element of lazy) element.setAttribute("loading", "eager");
    return lazy.length > 0;
  };

  const hasOwnListener = (element) => kit.listened.get(element)?.has("scroll") || element.onscroll;
  let hasScrolledPane = false;

  // Returns whether anything moved or began to load.
  const scroll = (selectors = []) => {
    if (loadLazy()) return true;
    if (!watchesScrolling()) return false;
    if (kit.linkCount() < MAX_LINKS) newLinks(selectors);
    const step = (element) => {
      const before = element.scrollTop;
      element.scrollBy({ top: Math.min(element.clientHeight, innerHeight) * 0.9, behavior: "instant" });
      return element.scrollTop > before;
    };
    const isPane = (it) =>
      it.clientHeight > (hasOwnListener(it) ? 100 : innerHeight / 4) &&
      it.scrollHeight > it.clientHeight &&
      /auto|scroll/.test(getComputedStyle(it).overflowY);
    const isStrip = (it) =>
      it.clientHeight > 100 &&
      it.scrollWidth > it.clientWidth &&
      /auto|scroll/.test(getComputedStyle(it).overflowX) &&
      (hasOwnListener(it) || it.querySelector("img"));
    const stepAcross = (element) => {
      const before = element.scrollLeft;
      element.scrollBy({ left: element.clientWidth * 0.9, behavior: "instant" });
      return element.scrollLeft > before;
    };
    // What watches a pane's rows often sees them only while the pane is on the screen.
    const inView = (move) => (pane) => move(pane) && (pane.scrollIntoView({ block: "nearest", behavior: "instant" }), true);
    if (!hasScrolledPane && document.scrollingElement && step(document.scrollingElement)) return true;
    const all = select("*");
    const hasMoved = all.filter(isPane).some(inView(step)) || all.filter(isStrip).some(inView(stepAcross));
    const wasInPane = hasScrolledPane;
    hasScrolledPane = hasMoved;
    return hasMoved || (wasInPane && !!document.scrollingElement && step(document.scrollingElement));
  };

  const played = new WeakSet();
  const play = () => {
    const media = select("video,audio").filter((it) => !played.has(it));
    for (const element of media) {
      played.add(element);
      element.muted = true;
      waitFor(within(START, (done) => element.play().then(done, done)));
    }
    return media.length > 0;
  };

  Object.assign(kit, { loadLazy });
  Object.assign(__crawlyard, { scroll, play });
})();
