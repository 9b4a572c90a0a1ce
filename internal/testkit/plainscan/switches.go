package plainscan

const onWeights, onViaFields, onHops, onPlaces = false, true, true, false
