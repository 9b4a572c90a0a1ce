package plainscan

const onWeights, onViaFields, onHops, onPlaces = false, false, false, false
