#include "results/false_proofs.h"

namespace jostle {

std::string findFalseProof(std::span<const Experiment> runs) {
    for (const Experiment& proving : runs) {
        const Run<CertifyKind>* proofs = proving.as<CertifyKind>();
        if (proofs == nullptr || !proofs->result || proofs->request.proof.smooths())
            continue;
        for (const Experiment& attacking : runs) {
            const Run<CurveKind>* attack = attacking.as<CurveKind>();
            const bool isOfItsFiles = attacking.study == proving.study && attacking.hashes == proving.hashes;
            if (attack == nullptr || !attack->result || !isOfItsFiles ||
                !isFloorOf(proofs->request, attack->request))
                continue;
            if (const std::optional<size_t> sample = falselyProven(*attack->result, *proofs->result))
                return describeFalseProof(fmt::format("sample {}", *sample), proofs->request.norm,
                                          proofs->result->provenUpTo[*sample]);
        }
    }
    return {};
}

} // namespace jostle
