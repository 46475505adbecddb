/** Lets a crawler start a crawl from the dashboard by typing one URL. */

import { Button, Card, Group, Stack, Text, TextInput, ThemeIcon, Title } from "@mantine/core";
import { IconWorld } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { withScheme } from "@/lib/typedText";
import { useOrg } from "@/session/context";
import { useKeptForm } from "@/session/keptForm";
import { type Draft, newDraft, sectionOf } from "@/shared/workflows/draft";
import { explainRefusal } from "@/shared/workflows/refusals";
import { createWorkflow, useOpenSaved } from "@/shared/workflows/save";
import { TextLink } from "@/ui/links";
import { QuickTrial } from "./QuickTrial";

/** Starts a crawl of one URL, with the organisation's default settings. */
export function QuickStart({ large }: { large?: boolean }) {
  const { oid, org } = useOrg();
  const { form, markSaved } = useKeptForm(
    "quick-start",
    { seedText: "" },
    { urlField: "seedText" },
  );
  const { seedText } = form.values;
  const section = /^\S+\.\S+$/.test(seedText.trim()) && sectionOf(withScheme(seedText));
  const openSaved = useOpenSaved();
  const start = useMutation({
    meta: { inlineError: true },
    mutationFn: (draft: Draft) => createWorkflow(oid, draft, true),
    onSuccess(saved) {
      markSaved();
      return openSaved(saved);
    },
  });
  const draft = { ...newDraft(org), seedText };
  const size = large ? "md" : "sm";
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        start.mutate(draft);
      }}
    >
      <Group gap="xs" align="flex-start" justify="center">
        <TextInput
          aria-label="Address to archive"
          placeholder={large ? "example.org" : "Address to archive"}
          leftSection={<IconWorld size={18} stroke={1.6} />}
          inputMode="url"
          autoCapitalize="off"
          spellCheck={false}
          autoFocus={large}
          size={size}
          flex="1 1 11rem"
          ta="left"
          value={seedText}
          description={section && !start.error && `Crawls every linked page under ${section}`}
          inputWrapperOrder={["input", "description", "error"]}
          classNames={{ description: "anywhere" }}
          error={start.error && explainRefusal(start.error).text}
          onChange={(event) => {
            form.setFieldValue("seedText", event.currentTarget.value);
            if (start.isError) start.reset();
          }}
        />
        <Button type="submit" size={size} loading={start.isPending}>
          Start crawl
        </Button>
        <QuickTrial draft={draft} size={size} startCrawl={start.mutate} />
      </Group>
    </form>
  );
}

export function Welcome() {
  const { slug } = useOrg();
  return (
    <Card py={56}>
      <Stack maw={560} w="100%" mx="auto" ta="center">
        <ThemeIcon variant="light" size={56} radius="xl" mx="auto">
          <IconWorld size={30} stroke={1.5} />
        </ThemeIcon>
        <Title order={2} fz="1.4rem">
          Archive your first website
        </Title>
        <Text c="dimmed">
          Paste an address. Crawlyard captures that page and the pages below it, and you can watch,
          pause or stop it at any time.
        </Text>
        <QuickStart large />
        <Text size="sm" c="dimmed">
          For a list of sites, limits or a schedule,{" "}
          <TextLink to="/orgs/$slug/workflows/new" params={{ slug }} underline="always">
            set up a workflow
          </TextLink>
          .
        </Text>
      </Stack>
    </Card>
  );
}
