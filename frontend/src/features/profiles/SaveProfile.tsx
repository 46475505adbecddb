/** Provides the form that names and saves a login profile. */

import { Button, Stack, Text, Textarea, TextInput } from "@mantine/core";
import { isNotEmpty, useForm } from "@mantine/form";
import { useMutation } from "@tanstack/react-query";
import { client, replyBody, type Schemas } from "@/api/client";
import { ApiError } from "@/api/errors";
import { plural } from "@/lib/format";
import { useOrg } from "@/session/context";
import { ErrorState } from "@/ui/states";

type Props = {
  /** Without it, a new profile is made. */
  profile?: Schemas["ProfileFull"];
  /** Without it, only the name and the description change. */
  browserid?: string;
  suggestedName?: string;
  onSaved: () => unknown;
};

export function SaveProfile({ profile, browserid, suggestedName = "", onSaved }: Props) {
  const { oid } = useOrg();
  const form = useForm({
    initialValues: {
      name: profile?.name ?? suggestedName,
      description: profile?.description ?? "",
    },
    validate: { name: isNotEmpty("Give the profile a name.") },
  });
  const save = useMutation({
    meta: { inlineError: true, successMessage: "The profile is saved." },
    async mutationFn(values: typeof form.values) {
      const reply = await replyBody<object>(
        profile
          ? client.PATCH("/api/orgs/{oid}/profiles/{profile_id}", {
              params: { path: { oid, profile_id: profile.id } },
              body: { ...values, browserid },
            })
          : client.POST("/api/orgs/{oid}/profiles", {
              params: { path: { oid } },
              body: { ...values, browserid: browserid ?? "" },
            }),
      );
      // A browser that is not up answers with status 200 too.
      if ("detail" in reply) {
        throw new ApiError(503, { message: "The browser is not ready. Try again in a moment." });
      }
    },
    onSuccess: onSaved,
  });
  return (
    <form onSubmit={form.onSubmit((values) => save.mutate(values))}>
      <Stack>
        <TextInput label="Name" maxLength={200} data-autofocus {...form.getInputProps("name")} />
        <Textarea
          label="Description"
          placeholder="Such as whose account this is"
          autosize
          minRows={2}
          maxRows={8}
          {...form.getInputProps("description")}
        />
        {!!profile?.crawlconfigs.length && (
          <Text size="sm" c="dimmed">
            Used by {plural(profile.crawlconfigs.length, "workflow")}.
          </Text>
        )}
        <ErrorState error={save.error} />
        <Button type="submit" loading={save.isPending}>
          Save
        </Button>
      </Stack>
    </form>
  );
}
