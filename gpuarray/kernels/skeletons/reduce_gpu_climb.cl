// The end of reduce_gpu.cl in one launch: work-groups merge their totals by reduce_tree.cl.

const int splits = args.splits, fan = team * FAN_PER_MEMBER;
partials += real ? output * splits : 0;
#pragma unroll 1
for (int apart = 1;; apart *= fan) {
    acc$X = merge_team$X(acc$X, shared$X, member, team, spacing);
    if (apart >= splits) break;
    if (leads) partials[split] = acc$X;
    split &= -(apart * fan);
    const int siblings = min(fan, ((splits - (int)split - 1) >> (31 - clz(apart))) + 1);
    // No other family has its second sibling in this place.
    if (!is_last(tickets + batch * splits + split + apart, siblings, &answer)) return;
    acc$X = identity$X();
    #pragma unroll 1
    for (int k = member; real && k < siblings; k += team) {
        acc$X = merge$X(acc$X, partials[split + k * apart]);
    }
}
