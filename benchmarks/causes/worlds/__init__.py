"""To add a world, subclass `World` in a file of its own and name it here."""

from causes.world import World
from causes.worlds.aisle import Aisle
from causes.worlds.car import Car
from causes.worlds.cell import Cell
from causes.worlds.drone import Drone
from causes.worlds.nav2 import Nav2
from causes.worlds.picker import Picker
from causes.worlds.strider import Strider

WORLDS: dict[str, World] = {
    world.name: world for world in (Aisle(), Picker(), Cell(), Drone(), Car(), Strider(), Nav2())
}
