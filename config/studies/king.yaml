# King (2019): are the psarolepids sarcopterygians, or stem osteichthyans?
# Download his matrix (94 taxa, 281 characters) from doi:10.6084/m9.figshare.7999400 and save it as
# downloads/king.nex. This study has been run only on a stand-in for that file. If the file spells a
# taxon differently, the run stops at the start and offers the nearest name.

name: king
seed: 1

datasets:
  osteichthyans:
    matrices: downloads/king.nex
    ordered: 63 125 145 164 259 261 265
    outgroup: Galeaspida
    groups:
      psarolepids: [Guiyu, Psarolepis, Achoania, Sparalepis]
      sarcopterygians:
        [Eusthenopteron, Gogonasus, Glyptolepis, Porolepis, Powichthys, Youngolepis, Diabolepis,
         Dipterus, Uranolophus, Styloichthys, Onychodus, Qingmenodus, Diplocercides, Gavinia,
         Miguashaia]
      actinopterygians:
        [Cheirolepis, Howqualepis, Kentuckia, Lawrenciella, Kansasiella, Moythomasia, Mimipiscis,
         Raynerius, Meemannia]
      uncertain: [Ptyctolepis, Ligulalepis, Dialipina]
      osteichthyans: [psarolepids, sarcopterygians, actinopterygians, uncertain]
    focal: psarolepids
    influence_trees: 400
    hypotheses:
      sarcopterygian: {require: [[psarolepids, sarcopterygians]], floating: uncertain}
      stem: {require: [[actinopterygians, sarcopterygians]], floating: uncertain}
    prior_check:
      positions:
        osteichthyan stem: [actinopterygians, sarcopterygians]
        sarcopterygian stem: sarcopterygians
        actinopterygian stem: actinopterygians
      floating: uncertain
    experiments:
      blanked: # the cranial joint, made unknown wherever character 19 is
        blank:
          - {characters: 45, taxa: osteichthyans, where_unknown: 19, except: Onychodus}
          - {characters: 122, taxa: osteichthyans, where_unknown: 19}
    map: 45 122

methods:
  equal: {type: parsimony}
  k3: {type: parsimony, concavity: 3}
  k10: {type: parsimony, concavity: 10}
  # As in King's analysis, every taxon counts as scored. For your own work, leave out both settings.
  mk: {type: bayes, coding: variable, correction: per-class}
