/** Lets a crawler choose the page at which a collection's replay opens. */

import { Button, Group, Stack, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "@/api/client";
import { count, dateTime } from "@/lib/format";
import type { Collection } from "@/shared/collections/collection";
import { collectionParams } from "@/shared/collections/collection";
import { DataTable } from "@/ui/DataTable";
import { DialogButton, ROW_BUTTON } from "@/ui/forms";
import { Section } from "@/ui/Page";
import { Empty, Loaded } from "@/ui/states";

const SHOWN = 8;

export function HomePage({ collection }: { collection: Collection }) {
  const { homeUrl, homeUrlTs } = collection;
  const save = api.useMutation("post", "/api/orgs/{oid}/collections/{coll_id}/home-url");
  const set = (pageId: string | null, onSuccess?: () => void) =>
    save.mutate({ params: collectionParams(collection), body: { pageId } }, { onSuccess });
  return (
    <Section title="Home page" about="The page at which replay opens.">
      <Text size="sm" className="anywhere">
        {homeUrl ?? "None is chosen."}
        {homeUrlTs && `, as it was on ${dateTime(homeUrlTs)}`}
      </Text>
      <Group gap="xs">
        <DialogButton label="Choose a page" variant="default" width="xl">
          {(close) => <Picker collection={collection} pick={(id) => set(id, close)} />}
        </DialogButton>
        {homeUrl && (
          <Button variant="default" onClick={() => set(null)}>
            Clear
          </Button>
        )}
      </Group>
    </Section>
  );
}

function Picker({ collection, pick }: { collection: Collection; pick: (id: string) => void }) {
  const [text, setText] = useState("");
  const [search] = useDebouncedValue(text, 250);
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/collections/{coll_id}/pages",
    { params: { ...collectionParams(collection), query: { search, pageSize: SHOWN } } },
    { placeholderData: keepPreviousData },
  );
  return (
    <Stack>
      <TextInput
        type="search"
        aria-label="Find by title or URL"
        placeholder="Find by title or URL"
        data-autofocus
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
      />
      <Loaded query={query}>
        {({ items, total }) =>
          total ? (
            <>
              <DataTable
                label="Pages"
                rows={items}
                rowKey={(it, index) => `${it.id} ${index}`}
                columns={[
                  {
                    title: "Page",
                    grow: true,
                    cell: (it) => (
                      <>
                        {it.title}
                        <Text size="xs" c="dimmed" lineClamp={2}>
                          {it.url}
                        </Text>
                      </>
                    ),
                  },
                  { title: "Captured", visibleFrom: "sm", cell: (it) => dateTime(it.ts) },
                  {
                    title: "Actions",
                    alignRight: true,
                    cell: ({ id, title, url }) => (
                      <Button
                        {...ROW_BUTTON}
                        aria-label={`Choose ${title || url}`}
                        onClick={() => pick(id)}
                      >
                        Choose
                      </Button>
                    ),
                  },
                ]}
              />
              {total > SHOWN && (
                <Text size="sm" c="dimmed">
                  The first {SHOWN} of {count(total)}. Type to narrow them down.
                </Text>
              )}
            </>
          ) : (
            <Empty title={search ? "No page matches" : "This collection has no pages yet"} />
          )
        }
      </Loaded>
    </Stack>
  );
}
