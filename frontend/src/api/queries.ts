import { notifications } from "@mantine/notifications";
import { MutationCache, QueryClient } from "@tanstack/react-query";
import { ApiError, sentence } from "./errors";

declare module "@tanstack/react-query" {
  interface Register {
    mutationMeta: {
      /** Shown after success. */
      done?: string;
      /** The caller shows the error itself. */
      inline?: boolean;
      /** It changes nothing that is on screen. */
      readsOnly?: boolean;
    };
  }
}

const mayPass = (error: unknown) =>
  error instanceof ApiError && (error.status === 0 || error.status >= 500);

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    queries: { retry: (count, error) => count < 2 && mayPass(error), networkMode: "always" },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    onSuccess(_data, _variables, _context, { meta }) {
      if (meta?.done) notifications.show({ message: meta.done });
      // Everything on screen, so that no change needs a list of the views that it touches.
      if (!meta?.readsOnly) void queryClient.invalidateQueries();
    },
    onError(error, _variables, _context, { meta }) {
      if (!meta?.inline) {
        notifications.show({ color: "red", message: sentence(error), autoClose: 10_000 });
      }
    },
  }),
});
