/** Loads the logged-in user for the views inside, and keeps the token fresh. */

import { Container } from "@mantine/core";
import { Outlet } from "@tanstack/react-router";
import { useEffect } from "react";
import { api, client, replyBody } from "@/api/client";
import { claimsOf, getToken, setToken } from "@/api/token";
import { UserContext } from "@/session/context";
import { ErrorState, Loading } from "@/ui/states";
import { Shell } from "./Shell";

export function UserLayout() {
  const { data: user, error, refetch } = api.useQuery("get", "/api/users/me");
  const lifetime = api.useQuery("get", "/api/settings").data?.jwtTokenLifetime ?? 0;
  useEffect(() => {
    const timer = setInterval(() => renewTokenAtHalfLife(lifetime), 20_000);
    return () => clearInterval(timer);
  }, [lifetime]);
  if (!user) {
    return (
      <Container component="main" py="xl">
        {error ? <ErrorState error={error} retry={refetch} /> : <Loading />}
      </Container>
    );
  }
  return (
    <UserContext value={user}>
      <Shell>
        <Outlet />
      </Shell>
    </UserContext>
  );
}

async function renewTokenAtHalfLife(lifetime: number) {
  try {
    if (Number(claimsOf(getToken()).exp) - Date.now() / 1000 < lifetime / 2) {
      setToken((await replyBody(client.POST("/api/auth/jwt/refresh"))).access_token);
    }
  } catch {
    // The next turn tries again, and an expired token leads to the login form.
  }
}
