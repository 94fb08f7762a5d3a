#pragma once

#include "figures/triptych.h"
#include "presenters/presenters.h"

namespace jostle {

/// Makes a plot of certificates with its titles and its axis, and without any series.
Plot provenPlot(Curve::Measure measure, const CertifyRequest& request, bool areFeatures);

/// Draws the proven curve under the plot's first, and shades the band between the two.
void addFloor(Plot& plot, const Run<CertifyKind>& proofs);

/// Whether the certificates of one image are about the image, the class, the mask and the norm of this
/// request.
bool isProofFor(const CertifyRequest& proofs, const ComparisonRequest& request);

/// Whether the certificates of one image cover the comparison, whose weights must be the loaded ones.
bool isProven(const Comparison& comparison, const Run<CertifyKind>& proofs);

/// Gives the panes the verdict "proven" if the certificates cover their comparison and it has held.
Triptych withProof(Triptych triptych, const Comparison& comparison, const Run<CertifyKind>& proofs);

} // namespace jostle
