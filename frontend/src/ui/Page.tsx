/** Gives every view the same title, sections and tabs. */

import { Box, Card, Group, Stack, Tabs, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useQueryParams } from "./queryParams";

type PageProps = {
  title: string;
  /** A link to the list that this belongs to. */
  parent?: ReactNode;
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
};

export function Page({ title, parent, about, actions, children }: PageProps) {
  useDocumentTitle(`${title} · Crawlyard`);
  return (
    <Stack gap="lg">
      <Group justify="space-between" align="flex-end">
        <Box miw={0} flex="1 1 18rem" className="anywhere">
          {parent && <Box fz="sm">{parent}</Box>}
          <Title lineClamp={2}>{title}</Title>
          {about && (
            <Text component="div" c="dimmed" size="sm" mt={4}>
              {about}
            </Text>
          )}
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

type SectionProps = Omit<PageProps, "parent">;

export function Section({ title, about, actions, children }: SectionProps) {
  return (
    <Card component="section" aria-label={title}>
      <Stack>
        <Group justify="space-between" align="flex-start">
          <Box miw={0} flex="1 1 12rem">
            <Title order={2}>{title}</Title>
            {about && (
              <Text component="div" c="dimmed" size="sm">
                {about}
              </Text>
            )}
          </Box>
          {actions && <Group gap="xs">{actions}</Group>}
        </Group>
        {children}
      </Stack>
    </Card>
  );
}

export type Tab = { id: string; label: string; content: ReactNode };

/** Shows the tab that `?tab=` names. Opening another drops the old one's filters. */
export function PageTabs({ tabs }: { tabs: (Tab | false | null | undefined)[] }) {
  const [{ tab }] = useQueryParams();
  const navigate = useNavigate();
  const shown = tabs.filter((it) => !!it);
  const open = shown.find((it) => it.id === tab) ?? shown[0];
  return (
    <Tabs
      value={open?.id}
      onChange={(id) => navigate({ to: ".", search: { tab: id ?? undefined }, resetScroll: false })}
    >
      <Box mb="lg" style={{ overflowX: "auto", scrollbarWidth: "thin" }}>
        <Tabs.List>
          {shown.map((it) => (
            <Tabs.Tab key={it.id} value={it.id}>
              {it.label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
      </Box>
      {open && (
        <Tabs.Panel key={open.id} value={open.id}>
          {open.content}
        </Tabs.Panel>
      )}
    </Tabs>
  );
}
