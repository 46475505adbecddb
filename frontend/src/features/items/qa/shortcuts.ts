/** Binds the keyboard shortcuts of the review. */

import { useWindowEvent } from "@mantine/hooks";

const TAKES_KEYS =
  "textarea, input:not([readonly]), [role=dialog], [role=menu], [aria-expanded=true]";

/**
 * Binds actions to keys, named by `event.key` in lower case. Unlike Mantine's hotkeys, they work
 * while a closed Select has the focus.
 */
export function useShortcuts(actions: Record<string, (() => unknown) | undefined>) {
  useWindowEvent("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target instanceof Element && event.target.closest(TAKES_KEYS)) return;
    event.preventDefault();
    // A key that is held down must not judge page after page.
    if (!event.repeat) action();
  });
}
