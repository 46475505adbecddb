/** Provides the workflow form's fields for users' own behaviours, and tries their addresses. */

import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { IconCheck, IconX } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { client, replyBody } from "@/api/client";
import { errorMessage } from "@/api/errors";
import { useOrg } from "@/session/context";
import { asList, type DraftForm } from "@/shared/workflows/draft";
import { CheckboxField, LinesField } from "./fields";

export function CustomBehaviourFields({ form }: { form: DraftForm }) {
  const { config } = form.values;
  const addresses = [...new Set(asList(config.customBehaviors))];
  return (
    <>
      <LinesField
        form={form}
        path="config.customBehaviors"
        label="Behaviour files"
        description="Scripts written for Browsertrix, or recordings from Chrome's Recorder, that run on the pages that they match. One address on each line: a .js or .json file, or git+ and a repository."
        placeholder={
          "https://example.org/gallery.js\ngit+https://example.org/behaviours.git?branch=main&path=news"
        }
      />
      {addresses.length > 0 && config.renderer === "http" && (
        <Alert role="note" color="orange" p="sm">
          They will not run, because this workflow loads pages without a browser.
        </Alert>
      )}
      {/* The key drops the results once they are about other addresses. */}
      {addresses.length > 0 && <AddressCheck key={addresses.join()} addresses={addresses} />}
      <CheckboxField
        form={form}
        path="config.alwaysAddBehaviorLinks"
        label="Follow the links that behaviours add, even beyond the scope"
        description="Exclusions and limits still apply."
      />
      <CheckboxField
        form={form}
        path="config.failOnContentCheck"
        label="Fail the crawl if a behaviour's content check fails"
        description="Such as a check that the crawl is logged in. It needs a login profile."
      />
    </>
  );
}

function AddressCheck({ addresses }: { addresses: string[] }) {
  const params = { path: { oid: useOrg().oid } };
  const check = useMutation({
    meta: { inlineError: true },
    async mutationFn() {
      const results = [];
      for (const customBehavior of addresses) {
        const request = client.POST("/api/orgs/{oid}/crawlconfigs/validate/custom-behavior", {
          params,
          body: { customBehavior },
        });
        const problem = await replyBody(request).then(() => "", errorMessage);
        results.push({ address: customBehavior, problem });
      }
      return results;
    },
  });
  return (
    <Stack gap="xs">
      <Group>
        <Button variant="default" loading={check.isPending} onClick={() => check.mutate()}>
          Check the addresses
        </Button>
      </Group>
      <Stack gap="xs" aria-live="polite">
        {check.data?.map(({ address, problem }) => (
          <Alert
            key={address}
            role="note"
            color={problem ? "red" : "green"}
            icon={problem ? <IconX /> : <IconCheck />}
            title={address}
            className="anywhere"
            p="sm"
          >
            <Text size="sm">{problem || "It can be downloaded."}</Text>
          </Alert>
        ))}
      </Stack>
    </Stack>
  );
}
