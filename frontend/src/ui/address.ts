import { useNavigate, useSearch } from "@tanstack/react-router";
import { useCallback } from "react";

export type Search = Record<string, string | undefined>;
type Changes = Record<string, string | null | undefined>;

/** A view's state, kept in the query string. A change goes back to a list's first page. */
export function useAddress() {
  const search: Search = useSearch({ strict: false });
  const navigate = useNavigate();
  const change = useCallback(
    (changes: Changes) => {
      const given = Object.entries(changes).map(([name, value]) => [name, value || undefined]);
      return navigate({
        to: ".",
        search: (old: Search) => ({ ...old, page: undefined, ...Object.fromEntries(given) }),
        replace: true,
        resetScroll: false,
      });
    },
    [navigate],
  );
  return [search, change] as const;
}

/** The paging parameters of a list route. */
export function usePaging(pageSize = 25) {
  const [{ page }] = useAddress();
  return { page: Math.max(1, Number.parseInt(page ?? "", 10) || 1), pageSize };
}
