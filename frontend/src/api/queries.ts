/** Sets the rules for all queries and mutations: retries, notifications and refreshing. */

import { notifications } from "@mantine/notifications";
import { MutationCache, QueryClient } from "@tanstack/react-query";
import { noteChange } from "./doubleClicks";
import { ApiError, errorMessage } from "./errors";

declare module "@tanstack/react-query" {
  interface Register {
    mutationMeta: {
      /** Shown after success. */
      successMessage?: string;
      /** The caller shows the error itself. */
      inlineError?: boolean;
      /** It changes nothing that is on screen. */
      skipsRefresh?: boolean;
      /** Two quick clicks mean it twice. */
      repeats?: boolean;
    };
  }
}

const isTransient = (error: unknown) =>
  error instanceof ApiError && (error.status === 0 || error.status >= 500);

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    queries: { retry: (count, error) => count < 2 && isTransient(error), networkMode: "always" },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    onMutate(_variables, { meta }) {
      if (!meta?.repeats) noteChange();
    },
    onSuccess(_data, _variables, _context, { meta }) {
      if (meta?.successMessage) notifications.show({ message: meta.successMessage });
      // Everything on screen, so that no change needs a list of the views that it touches.
      if (!meta?.skipsRefresh) void queryClient.invalidateQueries();
    },
    onError(error, _variables, _context, { meta }) {
      if (!meta?.inlineError) {
        notifications.show({ color: "red", message: errorMessage(error), autoClose: 10_000 });
      }
    },
  }),
});
