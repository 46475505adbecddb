/** Keeps a view's state in the query string, so that links and reloads restore it. */

import { useNavigate, useSearch } from "@tanstack/react-router";
import { useCallback } from "react";

export type QueryParams = Record<string, string | undefined>;
type Changes = Record<string, string | null | undefined>;

/** Gives the parameters and a setter. A change goes back to a list's first page. */
export function useQueryParams() {
  const search: QueryParams = useSearch({ strict: false });
  const navigate = useNavigate();
  const change = useCallback(
    (changes: Changes) => {
      const given = Object.entries(changes).map(([name, value]) => [name, value || undefined]);
      return navigate({
        to: ".",
        search: (old: QueryParams) => ({ ...old, page: undefined, ...Object.fromEntries(given) }),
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
  const [{ page }] = useQueryParams();
  return { page: Math.max(1, Number.parseInt(page ?? "", 10) || 1), pageSize };
}
