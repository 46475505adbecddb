import { Stack, Text } from "@mantine/core";
import { IconMail } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api } from "@/api/client";
import { usePaging } from "@/ui/address";
import { CopyField } from "@/ui/CopyField";
import { PagedTable } from "@/ui/DataTable";
import { dateTime } from "@/ui/format";
import { DialogButton, IN_ROW } from "@/ui/forms";
import { Empty } from "@/ui/states";
import { Toolbar } from "@/ui/Toolbar";

export function UnsentMail() {
  const query = api.useQuery(
    "get",
    "/api/users/unsent-mail",
    { params: { query: usePaging() } },
    { placeholderData: keepPreviousData },
  );
  return (
    <Stack>
      <Toolbar about="Without a mail server, links for invitations, passwords and addresses wait here for you to pass on." />
      <PagedTable
        label="Unsent mail"
        query={query}
        rowKey={(it) => `${it.link} ${it.expires}`}
        empty={<Empty title="No mail is waiting" icon={IconMail} />}
        columns={[
          {
            title: "Mail",
            grow: true,
            cell: (it) => (
              <>
                {it.to}
                <Text size="xs" c="dimmed">
                  {it.subject}
                </Text>
              </>
            ),
          },
          { title: "Expires", from: "sm", cell: (it) => dateTime(it.expires) },
          {
            title: "Actions",
            right: true,
            cell: (it) => (
              <DialogButton label="Show link" title={it.subject} {...IN_ROW}>
                {() => (
                  <Stack>
                    <Text size="sm">
                      Give it only to {it.to}. Whoever has the link can act as them.
                    </Text>
                    <CopyField label="Link" value={it.link} />
                  </Stack>
                )}
              </DialogButton>
            ),
          },
        ]}
      />
    </Stack>
  );
}
