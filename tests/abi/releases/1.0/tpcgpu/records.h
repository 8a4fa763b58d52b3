/* The records that buffers hold. They are little-endian, have no padding, and never change. */
#ifndef TPCGPU_RECORDS_H
#define TPCGPU_RECORDS_H

#include <stdint.h>

typedef int32_t tpcgpu_record;
enum {
    TPCGPU_RECORD_BYTE = 1,        /* uint8_t */
    TPCGPU_RECORD_U32 = 2,         /* uint32_t */
    TPCGPU_RECORD_I32 = 3,         /* int32_t */
    TPCGPU_RECORD_DIGIT = 4,       /* tpcgpu_digit */
    TPCGPU_RECORD_CLUSTER = 5,     /* tpcgpu_cluster */
    TPCGPU_RECORD_TRACK = 6,       /* tpcgpu_track */
    TPCGPU_RECORD_TRACK_HIT = 7,   /* tpcgpu_track_hit */
    TPCGPU_RECORD_ITS_HIT = 8,     /* tpcgpu_its_hit */
    TPCGPU_RECORD_ITS_TRACK = 9,   /* tpcgpu_its_track */
    TPCGPU_RECORD_U64 = 10,        /* uint64_t */
    TPCGPU_RECORD_PAGE = 11,       /* tpcgpu_page */
    TPCGPU_RECORD_TRACK_EXTRA = 12 /* tpcgpu_track_extra */
};

/* What the records can hold. */
enum {
    TPCGPU_MAX_SECTORS = 256,
    TPCGPU_MAX_ROWS = 256,
    TPCGPU_MAX_PADS = 1024,
    TPCGPU_MAX_TIME_BINS = 262144,
    TPCGPU_MAX_ITS_LAYERS = 16
};

/* A raw page, however much of it is used. 8192 bytes. */
typedef struct tpcgpu_page {
    uint32_t words[2048];
} tpcgpu_page;

/* One sample of one pad. 12 bytes. */
typedef struct tpcgpu_digit {
    uint32_t time; /* time bin */
    float charge;  /* ADC counts, pedestal subtracted */
    uint8_t sector;
    uint8_t row;
    uint16_t pad;
} tpcgpu_digit;

/* A TPC cluster, laid out as O2's ClusterNative. 12 bytes. */
typedef struct tpcgpu_cluster {
    uint32_t time_flags; /* bits 0-23: time in 1/64 bin; bits 24-31: TPCGPU_CLUSTER_* */
    uint16_t pad;        /* in 1/64 pad; a whole number is a pad's centre */
    uint8_t sigma_time;  /* RMS width in 1/32 bin */
    uint8_t sigma_pad;   /* RMS width in 1/32 pad */
    uint16_t q_max;      /* peak charge in ADC counts */
    uint16_t q_tot;      /* total charge in ADC counts */
} tpcgpu_cluster;

enum {
    TPCGPU_CLUSTER_SPLIT_PAD = 1,  /* shares charge with another cluster, along the row */
    TPCGPU_CLUSTER_SPLIT_TIME = 2, /* the same, along time */
    TPCGPU_CLUSTER_EDGE = 4,       /* its peak is on one of the two outermost pads */
    TPCGPU_CLUSTER_SINGLE = 8      /* one pad wide, or one time bin long */
};

/* A track on the plane at distance x along the azimuth alpha. Units are cm, GeV/c and radians. */
typedef struct tpcgpu_track_state {
    float x;
    float alpha;
    float par[5];  /* y, z, sin(phi), tan(lambda), charge / pT */
    float cov[15]; /* the lower triangle, row by row */
} tpcgpu_track_state;

/* A TPC track. 120 bytes. Compression reads first_hit, n_hits, ok, merged_looper and q_pt. */
typedef struct tpcgpu_track {
    uint32_t first_hit; /* its hits are [first_hit, first_hit + n_hits) */
    uint32_t n_hits;
    uint32_t n_fitted;
    uint8_t ok; /* without it the parameters mean nothing */
    uint8_t looper;
    uint8_t c_side;
    uint8_t crosses_ce;    /* crosses the central electrode */
    uint8_t merged_looper; /* a further turn of another track's particle */
    uint8_t legs;
    uint16_t reserved;
    float alpha, x; /* the plane at the track's inner end */
    float y, z, sin_phi, tan_lambda, q_pt;
    float time0; /* the collision's time bin, assumed to turn drift times into z */
    float chi2;
    int32_t ndf;
    float cov[15];
} tpcgpu_track;

/* What a TPC fit knows beyond a tpcgpu_track. 132 bytes, all zero unless the track is ok.
 * dE/dx is a truncated mean of charge over path, in ADC counts per cm, and 0 without clusters:
 * first of the whole track, and then in each of the first four bands of rows of one pad length. */
typedef struct tpcgpu_track_extra {
    tpcgpu_track_state outer; /* at the track's far end */
    float dedx_tot[5];        /* from q_tot */
    float dedx_max[5];        /* from q_max */
    uint32_t dedx_clusters;   /* before the truncation */
} tpcgpu_track_extra;

/* An entry of a TPC track's list, which runs against the flight. 8 bytes. */
typedef struct tpcgpu_track_hit {
    uint32_t cluster; /* index among all clusters */
    uint8_t sector;
    uint8_t row;
    uint8_t leg;   /* the half turn of a curling track; only its changes matter */
    uint8_t state; /* TPCGPU_HIT_*; other bits are ignored */
} tpcgpu_track_hit;

enum {
    TPCGPU_HIT_REJECTED = 0x60, /* either bit: rejected by the fit */
    TPCGPU_HIT_NOT_FITTED = 0x80
};

/* The word that ties a cluster to the track that owns it; 0 means no owner. */
enum {
    TPCGPU_ATTACH_OWNER = 0x03FFFFFF,            /* the track's index */
    TPCGPU_ATTACH_HIGH_INCLINATION = 0x04000000, /* listed, but rejected and not fitted */
    TPCGPU_ATTACH_TUBE = 0x08000000,             /* near the track, but not listed */
    TPCGPU_ATTACH_GOOD_LEG = 0x10000000,         /* on the leg of the list's last entry */
    TPCGPU_ATTACH_GOOD = 0x20000000,             /* listed and not rejected */
    TPCGPU_ATTACH_ATTACHED = 0x40000000          /* set in every word but 0 */
};

/* A silicon hit, on the plane at distance x along the azimuth alpha. 32 bytes; cm and radians. */
typedef struct tpcgpu_its_hit {
    float alpha, x;
    float y, z;
    float cov[3];   /* yy, yz, zz */
    uint32_t layer; /* the caller's own: the fit does not read it */
} tpcgpu_its_hit;

/* The fit of one road. 184 bytes, of which the first 180 are zero unless status is ok. */
typedef struct tpcgpu_its_track {
    tpcgpu_track_state inner; /* at the innermost hit, before that layer's material */
    tpcgpu_track_state outer; /* at the outermost hit, after that layer's material */
    float chi2;               /* with 2 n_hits - 5 degrees of freedom */
    uint8_t status;           /* TPCGPU_FIT_* */
    uint8_t fail_pass;        /* 1 seed, 2 outward, 3 inward; 0 if ok, or if none began */
    int8_t fail_layer;        /* -1 if ok, or if the failure was not at a hit */
    uint8_t n_hits;
} tpcgpu_its_track;

enum {
    TPCGPU_FIT_OK = 0,
    TPCGPU_FIT_TOO_FEW_HITS = 1, /* fewer than 3 */
    TPCGPU_FIT_ROTATION = 2,     /* the track would not move towards +x in a hit's frame */
    TPCGPU_FIT_PROPAGATION = 3,  /* it does not reach a hit's plane, or is too inclined */
    TPCGPU_FIT_MATERIAL = 4,     /* it stops, or scatters by more than pi */
    TPCGPU_FIT_HIT_CHI2 = 5,     /* one hit is too far from it */
    TPCGPU_FIT_NUMERICAL = 6,    /* a hit or the state is not finite or not positive definite */
    TPCGPU_FIT_TRACK_CHI2 = 7,   /* the sum over a pass is too large */
    TPCGPU_FIT_MOMENTUM = 8      /* the momentum is too small */
};

#endif
