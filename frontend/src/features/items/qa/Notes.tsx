/** Lets reviewers write and delete notes on a page. */

import { ActionIcon, Box, Button, Group, Kbd, Text, Textarea } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { api } from "@/api/client";
import { dateTime } from "@/lib/format";
import { confirm } from "@/ui/confirm";
import { Section } from "@/ui/Page";
import type { ScoredPage } from "./pageList";
import { useCrawlPath } from "./runs";
import { useShortcuts } from "./shortcuts";

export function Notes({ page }: { page: ScoredPage }) {
  const params = { path: { ...useCrawlPath(page.crawl_id), page_id: page.id } };
  const box = useRef<HTMLTextAreaElement>(null);
  // By page, so that a draft is still there after a look at another page.
  const [drafts, setDrafts] = useState<Record<string, string>>({});
  const draft = drafts[page.id] ?? "";
  const setDraft = (text: string) => setDrafts((old) => ({ ...old, [page.id]: text }));
  const add = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/pages/{page_id}/notes");
  const remove = api.useMutation(
    "post",
    "/api/orgs/{oid}/crawls/{crawl_id}/pages/{page_id}/notes/delete",
  );
  useShortcuts({ n: () => box.current?.focus() });

  function save() {
    if (!draft.trim() || add.isPending) return;
    box.current?.blur();
    add.mutate({ params, body: { text: draft.trim() } }, { onSuccess: () => setDraft("") });
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Escape") box.current?.blur();
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      save();
    }
  }

  const askToDelete = (id: string) =>
    confirm({
      title: "Delete this note?",
      text: "It cannot be brought back.",
      action: "Delete",
      onConfirm: () => remove.mutate({ params, body: { delete_list: [id] } }),
    });

  return (
    <Section title="Notes">
      {page.notes.map((note) => (
        <Group key={note.id} wrap="nowrap" align="flex-start" gap="xs">
          <Box flex={1} miw={0}>
            <Text size="sm" className="anywhere" style={{ whiteSpace: "pre-wrap" }}>
              {note.text}
            </Text>
            <Text size="xs" c="dimmed">
              {note.userName}, {dateTime(note.created)}
            </Text>
          </Box>
          <ActionIcon
            variant="subtle"
            color="gray"
            aria-label="Delete note"
            onClick={() => askToDelete(note.id)}
          >
            <IconTrash size={16} />
          </ActionIcon>
        </Group>
      ))}
      <Textarea
        ref={box}
        aria-label="New note"
        aria-keyshortcuts="N"
        placeholder="What should others know about this page?"
        rows={2}
        value={draft}
        onChange={(event) => setDraft(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <Group gap="xs">
        <Text size="xs" c="dimmed" visibleFrom="sm">
          <Kbd size="xs">N</Kbd> writes, <Kbd size="xs">Enter</Kbd> saves, <Kbd size="xs">Esc</Kbd>{" "}
          leaves
        </Text>
        <Button variant="default" size="xs" ml="auto" loading={add.isPending} onClick={save}>
          Add note
        </Button>
      </Group>
    </Section>
  );
}
