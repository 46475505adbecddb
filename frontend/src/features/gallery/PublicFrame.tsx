/** Lays out the pages that visitors see without a login. */

import { Box, Container, Divider, Group } from "@mantine/core";
import { IconEyeOff } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { ApiError } from "@/api/errors";
import { Brand, ColorSchemeSwitch } from "@/ui/Brand";
import { Page } from "@/ui/Page";
import { Empty, Loaded, type Query } from "@/ui/states";

const WIDTH = { size: 1400, px: { base: "md", md: "xl" } };

type Props<T> = { query: Query<T>; missing: string; children: (data: T) => ReactNode };

/** The frame of the pages that anyone may open. */
export function PublicFrame<T>({ query, missing, children }: Props<T>) {
  const isMissing = query.error instanceof ApiError && query.error.status === 404;
  return (
    <>
      <Box component="header" bg="var(--mantine-color-body)">
        <Container {...WIDTH}>
          <Group h={56} justify="space-between">
            <Brand />
            <ColorSchemeSwitch />
          </Group>
        </Container>
        <Divider />
      </Box>
      <Container component="main" {...WIDTH} py="xl">
        {isMissing ? (
          <Page title="Not found">
            <Empty title={missing} icon={IconEyeOff}>
              The link may be mistyped, or what it led to is no longer shared.
            </Empty>
          </Page>
        ) : (
          <Loaded query={query}>{children}</Loaded>
        )}
      </Container>
    </>
  );
}
