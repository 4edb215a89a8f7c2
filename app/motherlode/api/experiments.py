"""/v1/experiments."""

from fastapi import APIRouter

from motherlode.api.exact_json import ExactRoute

router = APIRouter(prefix="/v1/experiments", tags=["experiments"], route_class=ExactRoute)
