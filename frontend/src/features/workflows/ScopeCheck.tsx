/** Tells whether a URL would be crawled with the settings in the form. */

import { Alert, Box, Stack, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconCheck, IconX } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { client, replyBody, type Schemas } from "@/api/client";
import { withScheme } from "@/lib/typedText";
import { useOrg } from "@/session/context";
import type { Draft, Seed } from "@/shared/workflows/draft";
import { explainRefusal } from "@/shared/workflows/refusals";
import { seedsOf } from "@/shared/workflows/seeds";

function answer({ verdict, seed, pattern, action }: Schemas["ScopeAnswer"]) {
  const excluded = pattern
    ? `It matches the exclusion ${pattern}`
    : `It looks like an action, which a crawl with a login does not request: ${action}.`;
  return {
    seed: "It is a seed.",
    in_scope: `It is in the scope of ${seed}, as long as a crawled page links to it.`,
    extra_hop: "It is outside the scope, so only if a page in scope leads to it.",
    excluded,
    depth: "The depth limit lets no link be followed.",
    out_of_scope: "It is outside the scope.",
  }[verdict];
}

type Props = { draft: Draft; known?: Seed[]; cid?: string };

/** Asks the crawler's own rules, so that the answer cannot differ from what a crawl does. */
export function ScopeCheck({ draft, known, cid }: Props) {
  const { oid } = useOrg();
  const [typed, setTyped] = useState("");
  const [url] = useDebouncedValue(typed.trim(), 300);
  const [{ seedText, profileid, config: whole }] = useDebouncedValue(draft, 300);
  // Only these, so that a slip in another field is not reported here.
  const { scopeType, include, exclude, depth, extraHops, seedFileId, allowActions } = whole;
  const config = { scopeType, include, exclude, depth, extraHops, seedFileId, allowActions };
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["scope", oid, url, config, seedText, profileid],
    enabled: !!url,
    gcTime: 0,
    placeholderData: keepPreviousData,
    async queryFn() {
      const stored = seedFileId || (cid && !seedText.trim());
      const seeds = stored ? undefined : await seedsOf(oid, seedText, known);
      return replyBody(
        client.POST("/api/orgs/{oid}/crawlconfigs/check-scope", {
          params: { path: { oid } },
          body: { url: withScheme(url), config: { ...config, seeds }, profileid, cid },
        }),
      );
    },
  });
  const crawled = data && ["seed", "in_scope", "extra_hop"].includes(data.verdict);
  const problem = error && explainRefusal(error);
  return (
    <Stack gap="xs">
      <TextInput
        label="Would this page be crawled?"
        description="Try an address against these settings. The site itself is not contacted."
        placeholder="example.org/news/2024/"
        inputMode="url"
        autoCapitalize="off"
        spellCheck={false}
        value={typed}
        onChange={(event) => setTyped(event.currentTarget.value)}
        // Enter would otherwise save the workflow.
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        error={url && problem && (problem.path === "seedText" ? "Add a seed first." : problem.text)}
      />
      <Box aria-live="polite" aria-busy={isPlaceholderData}>
        {url && data && !error && (
          <Alert
            role="note"
            color={crawled ? "green" : "orange"}
            icon={crawled ? <IconCheck /> : <IconX />}
            title={crawled ? "It would be crawled" : "It would not be crawled"}
            className="anywhere"
            p="sm"
          >
            {answer(data)}
          </Alert>
        )}
      </Box>
    </Stack>
  );
}
