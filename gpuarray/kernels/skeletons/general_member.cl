// The total of one member of a team, by the reducer whose names end in $X. On a CPU, each member
// closes a run in every block of RUN * team elements, as the lanes of reduce_cpu_rows_pass.cl do.

INLINE acc_t$X total_of_member$X(const global $T *x, long step, int member, int team, int count) {
    acc_t$X acc = identity$X();
    #pragma unroll 1
    for (int block = 0; block + (GPU ? member : 0) < count; block += RUN * team) {
        const int end = min(block + RUN * team, count);
        run_t$X run = empty_run$X();
        #pragma unroll $unroll
        for (int place = block + member; place < end; place += team) {
            run = include$X(run, x[place * step], place);
        }
        acc = merge$X(acc, close_run$X(run));
    }
    return acc;
}
