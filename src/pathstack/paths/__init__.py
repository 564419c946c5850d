"""The families of members, one module or package each. `base` defines their interface."""
