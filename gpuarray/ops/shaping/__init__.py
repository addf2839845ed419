"""Views, joins and rearrangements. Private."""
