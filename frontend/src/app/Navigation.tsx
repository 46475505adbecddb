/** Provides the side navigation and the user's menu. */

import { Button, Divider, Menu, NavLink, Select, Stack, Text } from "@mantine/core";
import {
  type Icon,
  IconArchive,
  IconBooks,
  IconChevronDown,
  IconFileText,
  IconKey,
  IconLayoutDashboard,
  IconRoute,
  IconSearch,
  IconSettings,
  IconShieldLock,
} from "@tabler/icons-react";
import { Link, type LinkProps, useNavigate } from "@tanstack/react-router";
import { ROLES, useLogOut, useUser } from "@/session/context";
import { useCurrentOrLastOrg } from "./OrgLayout";

const SECTIONS = [
  ["/orgs/$slug", "Dashboard", IconLayoutDashboard, ROLES.viewer],
  ["/orgs/$slug/workflows", "Workflows", IconRoute, ROLES.viewer],
  ["/orgs/$slug/items", "Archived items", IconArchive, ROLES.viewer],
  ["/orgs/$slug/collections", "Collections", IconBooks, ROLES.viewer],
  ["/orgs/$slug/search", "Search", IconSearch, ROLES.viewer],
  ["/orgs/$slug/scrape", "Scrape", IconFileText, ROLES.crawler],
  ["/orgs/$slug/profiles", "Login profiles", IconKey, ROLES.crawler],
  ["/orgs/$slug/settings", "Settings", IconSettings, ROLES.admin],
] as const;

export function Navigation({ onNavigate }: { onNavigate: () => void }) {
  const user = useUser();
  const org = useCurrentOrLastOrg();
  const navigate = useNavigate();
  const entry = (to: LinkProps["to"], label: string, Picture: Icon) => (
    <NavLink
      key={to}
      label={label}
      leftSection={<Picture size={18} stroke={1.6} />}
      onClick={onNavigate}
      bdrs="md"
      renderRoot={(props) => (
        <Link
          to={to}
          params={{ slug: org?.slug }}
          activeOptions={{ exact: to === "/orgs/$slug", includeSearch: false }}
          {...props}
        />
      )}
    />
  );
  return (
    <Stack gap={2}>
      {org && (
        <Select
          aria-label="Organisation"
          data={user.orgs.map((it) => ({ value: it.slug, label: it.name }))}
          value={org.slug}
          onChange={(slug) => slug && navigate({ to: "/orgs/$slug", params: { slug } })}
          searchable={user.orgs.length > 7}
          limit={100}
          allowDeselect={false}
          mb="sm"
        />
      )}
      {SECTIONS.map(([to, label, icon, role]) => org && org.role >= role && entry(to, label, icon))}
      {user.is_superuser && <Divider my="xs" />}
      {user.is_superuser && entry("/admin", "Superuser", IconShieldLock)}
    </Stack>
  );
}

export function UserMenu() {
  const logOut = useLogOut();
  const user = useUser();
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button variant="subtle" color="gray" rightSection={<IconChevronDown size={16} />} px="xs">
          <Text truncate inherit maw="20vw">
            {user.name || user.email}
          </Text>
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>{user.email}</Menu.Label>
        <Menu.Item component={Link} to="/account">
          Account
        </Menu.Item>
        <Menu.Item component="a" href="/api/docs" target="_blank">
          API reference
        </Menu.Item>
        <Menu.Item onClick={logOut}>Log out</Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
