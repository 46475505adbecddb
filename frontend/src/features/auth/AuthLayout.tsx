/** Frames the forms that need no login, and takes the user on after a login. */

import { Card, Container, Group, Stack, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";
import { setToken } from "@/api/token";
import { Brand, ColorSchemeSwitch } from "@/ui/Brand";

/** The frame of the forms that need no login. */
export function AuthLayout({ title, children }: { title: string; children: ReactNode }) {
  useDocumentTitle(`${title} · Crawlyard`);
  return (
    <Container component="main" size={440} pt="12vh">
      <Group justify="space-between" mb="lg">
        <Brand />
        <ColorSchemeSwitch />
      </Group>
      <Card p="xl">
        <Stack>
          <Title>{title}</Title>
          {children}
        </Stack>
      </Card>
    </Container>
  );
}

/**
 * Stores the token and opens `next`. Anyone can write that link, so it may not lead to another
 * site.
 */
export function finishLogin(token: string, next = "/") {
  setToken(token);
  const target = URL.canParse(next, location.origin) ? new URL(next, location.origin) : null;
  location.assign(target?.origin === location.origin ? target.href : "/");
}
