from fastapi import APIRouter

router = APIRouter(include_in_schema=False)


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {}


@router.get("/healthzStartup")
async def started() -> dict[str, str]:
    """The server listens only once the database is migrated, so any answer means yes."""
    return {}
