/** Lets a crawler add URLs to a running crawl's queue. */

import { Button, Text, Textarea } from "@mantine/core";
import { useState } from "react";
import { api } from "@/api/client";
import { plural } from "@/lib/format";
import { linesOf } from "@/lib/typedText";
import { type Item, itemPathParams } from "@/shared/items/item";
import { Section } from "@/ui/Page";
import { ErrorState } from "@/ui/states";

const REFUSALS: Record<string, string> = {
  already_known: "is already known",
  excluded: "is excluded",
  action: "would change the site",
  limit: "is over the page limit",
};

export function AddUrls({ item }: { item: Item }) {
  const [text, setText] = useState("");
  const add = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/urls", {
    meta: { inlineError: true },
    onSuccess: () => setText(""),
  });
  const refused = Object.entries(add.data?.notAdded ?? {}).slice(0, 10);
  return (
    <Section title="Add URLs" about="One on each line. They are crawled even if out of scope.">
      <Textarea
        aria-label="URLs to add"
        rows={3}
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
      />
      <ErrorState error={add.error} />
      {add.data && (
        <Text size="sm" role="status" className="anywhere">
          Added {plural(add.data.added, "URL")}.{" "}
          {refused.map(([url, why]) => `${url} ${REFUSALS[why] ?? "was not added"}.`).join(" ")}
        </Text>
      )}
      <Button
        variant="default"
        ml="auto"
        disabled={!text.trim()}
        loading={add.isPending}
        onClick={() =>
          add.mutate({ params: { path: itemPathParams(item) }, body: { urls: linesOf(text) } })
        }
      >
        Add to the queue
      </Button>
    </Section>
  );
}
