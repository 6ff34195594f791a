"""The swarm's topics on the mesh."""

from enum import IntEnum, unique

from agv_comms.mesh import Topic as MeshTopic


@unique
class Topic(IntEnum):
    STATUS = MeshTopic.FIRST_FREE
    PLAN = MeshTopic.FIRST_FREE + 1
    CLOSURE = MeshTopic.FIRST_FREE + 2
    ROLL_CALL = MeshTopic.FIRST_FREE + 3
    LAST_HEARD = MeshTopic.FIRST_FREE + 4
    AGES = MeshTopic.FIRST_FREE + 5
    PASSAGE = MeshTopic.FIRST_FREE + 6
    SIGHTING = 40
    HAIL = 41
    PEOPLE = 42
    CALL = 43
    RECEIPT = 44
