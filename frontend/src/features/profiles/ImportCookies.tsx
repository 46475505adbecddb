/** Makes or updates a login profile from a cookie file. */

import { FileInput, TextInput } from "@mantine/core";
import { isNotEmpty, useForm } from "@mantine/form";
import { notifications } from "@mantine/notifications";
import { IconUpload } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { client, replyBody, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { useOrg } from "@/session/context";
import { Form } from "@/ui/forms";

type Props = {
  /** Without it, a new profile is made. */
  profile?: Schemas["ProfileFull"];
  onSaved: () => unknown;
};

export function ImportCookies({ profile, onSaved }: Props) {
  const { oid } = useOrg();
  const form = useForm({
    initialValues: { name: profile?.name ?? "", file: null as File | null },
    validate: { name: isNotEmpty("Give the profile a name."), file: isNotEmpty("Choose a file.") },
  });
  const save = useMutation({
    meta: { inlineError: true },
    mutationFn({ name, file }: typeof form.values) {
      const asBody = { body: "", bodySerializer: () => file };
      return replyBody<{ cookies: Schemas["CookieCounts"] }>(
        profile
          ? client.PUT("/api/orgs/{oid}/profiles/{profile_id}/cookies", {
              params: { path: { oid, profile_id: profile.id } },
              ...asBody,
            })
          : client.POST("/api/orgs/{oid}/profiles/cookies", {
              params: { path: { oid }, query: { name } },
              ...asBody,
            }),
      );
    },
    onSuccess({ cookies }) {
      notifications.show({ message: summary(cookies) });
      onSaved();
    },
  });
  return (
    <Form
      onSubmit={form.onSubmit((values) => save.mutate(values))}
      saving={save}
      action={profile ? "Replace login" : "Save"}
      wide
    >
      {!profile && <TextInput label="Name" maxLength={200} {...form.getInputProps("name")} />}
      <FileInput
        label="Cookie file"
        description="Log in with your own browser, then export that site's cookies: as cookies.txt, or as the JSON that Cookie-Editor, EditThisCookie or Playwright writes. Logging out there ends this login too."
        placeholder="Choose a file"
        leftSection={<IconUpload size={16} />}
        leftSectionPointerEvents="none"
        {...form.getInputProps("file")}
      />
    </Form>
  );
}

function summary({ kept, expired, unusable }: Schemas["CookieCounts"]) {
  const leftOut = [expired && `${expired} expired`, unusable && `${unusable} unusable`];
  const note = expired || unusable ? ` Left out: ${leftOut.filter(Boolean).join(" and ")}.` : "";
  return `The profile is saved, with ${plural(kept, "cookie")}.${note}`;
}
