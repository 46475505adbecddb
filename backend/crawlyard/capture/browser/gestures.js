// Uses one control as a reader's mouse would. The events are made inside the page, so they cost no
// round trip, and reach a control even while something lies over it.
(() => {
  const { kit } = __crawlyard;
  const { Event, KeyboardEvent, MouseEvent, PointerEvent, Set, WheelEvent } = window;
  const MAX_OPTIONS = 100;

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
  const innermost = (element, isControl) => {
    const box = element.getBoundingClientRect();
    const hit = element.getRootNode().elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
    const isOther = hit?.closest("a[href],button,input,label,select") !== element.closest("a[href],button,input,label,select");
    return hit && element.contains(hit) && !isOther && !isControl(hit) ? hit : element;
  };

  const optionsOf = ({ element }) => Math.min(element.length, MAX_OPTIONS);

  const USES = {
    hover: ({ element }) => HOVERING.forEach((it) => pointAt(element)(it)),
    button({ element }, isControl) {
      const send = pointAt(innermost(element, isControl));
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
    async zoom({ element }, isControl) {
      const send = pointAt(innermost(element, isControl));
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

  // Presses Escape in a dialog that the control is not in, once, and tells whether it did.
  const tried = new Set();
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

  const use = (entry, isControl) => (tried.clear(), USES[entry.kind](entry, isControl));

  Object.assign(kit, { closeDialog, optionsOf, use });
})();
