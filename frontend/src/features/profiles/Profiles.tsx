/** Lists the organisation's login profiles. */

import { ActionIcon, Button, Menu, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconDots, IconKey, IconPlus } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { dateTime } from "@/lib/format";
import { useOrg } from "@/session/context";
import { ForCrawlers } from "@/session/ForCrawlers";
import { confirm } from "@/ui/confirm";
import { PagedTable, useSorting } from "@/ui/DataTable";
import { Page } from "@/ui/Page";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { ProfileDialogs } from "./ProfileDialogs";

type Profile = Schemas["ProfileOut"];

export default function Profiles() {
  const { mayAdd } = useOrg();
  const [{ page }, change] = useQueryParams();
  return (
    <Page
      title="Login profiles"
      about="Log in to a site once, and crawls can see what its members see."
      actions={
        mayAdd && (
          <Button
            leftSection={<IconPlus size={16} />}
            onClick={() => change({ page, login: "new" })}
          >
            New profile
          </Button>
        )
      }
    >
      <ForCrawlers>
        <List />
        <ProfileDialogs />
      </ForCrawlers>
    </Page>
  );
}

function List() {
  const sorting = useSorting("-modified");
  const query = api.useQuery(
    "get",
    "/api/orgs/{oid}/profiles",
    { params: { path: { oid: useOrg().oid }, query: { ...usePaging(), ...sorting } } },
    { placeholderData: keepPreviousData },
  );
  return (
    <PagedTable
      label="Login profiles"
      query={query}
      sorting={sorting}
      rowKey={(it) => it.id}
      columns={[
        {
          title: "Name",
          sortBy: "name",
          grow: true,
          cell: (it) => twoLines(it.name, it.description),
        },
        {
          title: "Sites",
          sortBy: "url",
          visibleFrom: "sm",
          grow: true,
          cell: (it) => (
            <Text inherit lineClamp={2}>
              {it.origins.join(", ")}
            </Text>
          ),
        },
        {
          title: "Saved",
          sortBy: "modified",
          visibleFrom: "md",
          cell: (it) => twoLines(dateTime(it.modified), it.modifiedByName),
        },
        { title: "Actions", alignRight: true, cell: (it) => <Actions profile={it} /> },
      ]}
      empty={
        <Empty title="No login profiles yet" icon={IconKey}>
          You log in through a browser on the server, or bring a cookie file from your own. The
          profile keeps its cookies, encrypted, and not your password. Use an account that is made
          for archiving.
        </Empty>
      }
    />
  );
}

const twoLines = (first: string, second: string | null) => (
  <>
    {first}
    <Text size="xs" c="dimmed" lineClamp={2}>
      {second}
    </Text>
  </>
);

function Actions({ profile: { id, name } }: { profile: Profile }) {
  const { oid, mayAdd, org } = useOrg();
  const [{ page }, change] = useQueryParams();
  const remove = api.useMutation("delete", "/api/orgs/{oid}/profiles/{profile_id}", {
    onSuccess(reply) {
      if (!("crawlconfigs" in reply)) return;
      const names = reply.crawlconfigs.slice(0, 10).map((it) => it.name || it.firstSeed);
      modals.open({
        title: "This profile is in use",
        children: (
          <Text size="sm">
            It was not deleted. First take it out of these workflows: {names.join(", ")}
            {reply.crawlconfigs.length > names.length && " and others"}.
          </Text>
        ),
      });
    },
  });
  const askToDelete = () =>
    confirm({
      title: "Delete this profile?",
      text: `The login in “${name}” will be forgotten. What was crawled with it is kept.`,
      action: "Delete profile",
      onConfirm: () => remove.mutate({ params: { path: { oid, profile_id: id } } }),
    });
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" aria-label={`Actions for ${name}`}>
          <IconDots size={18} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        {mayAdd && <Menu.Item onClick={() => change({ page, login: id })}>Log in again</Menu.Item>}
        <Menu.Item onClick={() => change({ page, edit: id })}>Edit details</Menu.Item>
        {!org.readOnly && (
          <Menu.Item color="red" onClick={askToDelete}>
            Delete
          </Menu.Item>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}
