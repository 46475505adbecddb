/** Shows that data is loading, is empty or could not be loaded. */

import { Alert, Button, Card, Skeleton, Stack, Text, ThemeIcon } from "@mantine/core";
import { type Icon, IconAlertCircle } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { ApiError, errorMessage } from "@/api/errors";

export function Loading() {
  return (
    <Stack gap="sm" role="status" aria-label="Loading">
      <Skeleton h={28} w="40%" />
      <Skeleton h={44} />
      <Skeleton h={44} />
    </Stack>
  );
}

/** Shows an error, or nothing if there is none, so that a form can always include it. */
export function ErrorState({ error, retry }: { error: unknown; retry?: () => unknown }) {
  if (!error) return null;
  return (
    <Alert color="red" icon={<IconAlertCircle />} className="anywhere">
      <Stack gap="xs" align="flex-start">
        {errorMessage(error)}
        {retry && (
          <Button size="xs" variant="default" onClick={() => retry()}>
            Try again
          </Button>
        )}
      </Stack>
    </Alert>
  );
}

type EmptyProps = { title: string; icon?: Icon; action?: ReactNode; children?: ReactNode };

export function Empty({ title, icon: Picture, action, children }: EmptyProps) {
  return (
    <Card py={40}>
      <Stack align="center" gap="xs" ta="center">
        {Picture && (
          <ThemeIcon variant="light" size={48} radius="xl">
            <Picture stroke={1.5} />
          </ThemeIcon>
        )}
        <Text fw={600}>{title}</Text>
        {children && (
          <Text c="dimmed" size="sm" maw={440}>
            {children}
          </Text>
        )}
        {action}
      </Stack>
    </Card>
  );
}

export type Query<T> = { data: T | undefined; error: unknown; refetch: () => unknown };

/**
 * Shows a query's data, its error, or that it is loading. Old data stays on screen through an
 * outage, but not once it is gone or forbidden.
 */
export function Loaded<T>({
  query,
  children,
}: {
  query: Query<T>;
  children: (data: T) => ReactNode;
}) {
  const { data, error, refetch } = query;
  const isRefused = error instanceof ApiError && error.status >= 400 && error.status < 500;
  if (isRefused) return <ErrorState error={error} />;
  if (data === undefined) return error ? <ErrorState error={error} retry={refetch} /> : <Loading />;
  return children(data);
}
